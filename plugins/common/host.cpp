#include "common/host.hpp"

#include <utility>

#include "base/parallel.hpp"
#include "base/text.hpp"
#include "common/caps.hpp"
#include "common/neighbors.hpp"

namespace spi::gst {

Host::Host(GstElement* owner, const Blueprint& blueprint)
    : owner_(owner), blueprint_(blueprint), settings_(blueprint.defaults) {}

GQuark Host::quark() {
  static const GQuark quark = g_quark_from_static_string("gst-spi-host");
  return quark;
}

void Host::set_property(guint index, const GValue* value) {
  if (index == blueprint_.properties.size()) {
    threads_ = g_value_get_int(value);
    return;
  }
  const std::scoped_lock lock(mutex_);
  blueprint_.properties[index].set(settings_, value);
  given_.insert(index);
  settings_changed_ = true;
}

void Host::get_property(guint index, GValue* value) {
  if (index == blueprint_.properties.size()) return g_value_set_int(value, threads_);
  const std::scoped_lock lock(mutex_);
  blueprint_.properties[index].get(settings_, value);
}

bool Host::start(const std::function<void()>& prepare) {
  resume();
  warned_.clear();
  failed_ = false;
  started_ = true;
  const auto flow = guard([&] {
    element_ = blueprint_.make();
    element_->attach(*this);
    {
      const std::scoped_lock lock(mutex_);
      early_error_.emplace();
      element_->adopt(settings_);
      settings_changed_ = false;
    }
    log(cat("starts with ", thread_count(), " threads"));
    warn_of_unused_properties();
    if (prepare) prepare();
  });
  if (flow != GST_FLOW_OK) stop();
  return flow == GST_FLOW_OK;
}

void Host::stop() {
  started_ = false;
  element_.reset();
  const std::scoped_lock lock(mutex_);
  early_error_.reset();
}

void Host::warn_of_unused_properties() {
  std::vector<std::string> warnings;
  {
    const std::scoped_lock lock(mutex_);
    for (const guint index : given_) {
      const auto& property = blueprint_.properties[index];
      const char* purpose = property.unused_purpose ? property.unused_purpose(settings_) : nullptr;
      if (purpose) warnings.push_back(cat(property.name, "= has no effect here: it is for ", purpose, "."));
    }
  }
  for (const auto& text : warnings) warn(text);
}

Proportions Host::proportions() {
  const std::scoped_lock lock(mutex_);
  return blueprint_.proportions(settings_);
}

GstClockTime Host::log_frame(const Stamp& stamp, GstClockTime began) {
  const GstClockTime taken = gst_util_get_timestamp() - began;
  GST_CAT_DEBUG_OBJECT(category(), owner_, "frame %" G_GINT64_FORMAT " took %.3f ms", stamp.number,
                       static_cast<double>(taken) / GST_MSECOND);
  return taken;
}

bool Host::refresh_settings() {
  const std::scoped_lock lock(mutex_);
  if (settings_changed_) element_->adopt(settings_);
  return std::exchange(settings_changed_, false);
}

void Host::cancel() {
  const std::scoped_lock lock(mutex_);
  stop_.request_stop();
}

void Host::resume() {
  const std::scoped_lock lock(mutex_);
  stop_ = {};
}

Job Host::job() {
  const std::scoped_lock lock(mutex_);
  return {stop_.get_token(), [this](double fraction, std::string_view activity) {
            const auto now = std::chrono::steady_clock::now();
            if (last_progress_ && now - *last_progress_ < std::chrono::seconds(1)) return;
            post_progress(last_progress_ ? GST_PROGRESS_TYPE_CONTINUE : GST_PROGRESS_TYPE_START,
                          cat(activity, ": ", static_cast<int>(100 * fraction), "%"));
            last_progress_ = now;
          }};
}

void Host::post_progress(GstProgressType type, const std::string& text) {
  gst_element_post_message(owner_,
                           gst_message_new_progress(GST_OBJECT(owner_), type, blueprint_.about.name, text.c_str()));
}

void Host::post_error(Fault fault, const std::string& text) {
  const int code = std::array<int, 4>{GST_RESOURCE_ERROR_SETTINGS, GST_STREAM_ERROR_FORMAT, GST_RESOURCE_ERROR_READ,
                                      GST_RESOURCE_ERROR_WRITE}[static_cast<int>(fault)];
  GST_CAT_WARNING_OBJECT(category(), owner_, "error: %s", text.c_str());
  g_autoptr(GError) error = g_error_new_literal(fault == Fault::stream ? GST_STREAM_ERROR : GST_RESOURCE_ERROR, code,
                                                adopt(g_utf8_make_valid(text.c_str(), -1)).c_str());
  GstMessage* message = gst_message_new_error(GST_OBJECT(owner_), error, nullptr);
  failed_ = true;
  {
    const std::scoped_lock lock(mutex_);
    if (early_error_) early_error_->remember(message);
  }
  gst_element_post_message(owner_, message);
}

GstFlowReturn Host::catching(const std::function<void()>& work) noexcept {
  try {
    work();
    return GST_FLOW_OK;
  } catch (const Cancelled&) {
    return GST_FLOW_FLUSHING;
  } catch (const AlreadyReported&) {
    log("downstream has refused the stream");
  } catch (const Error& error) {
    post_error(error.fault(), error.what());
  } catch (const std::bad_alloc&) {
    post_error(Fault::stream, "There is not enough memory for these frames. Crop or bin them.");
  } catch (const std::exception& error) {
    post_error(Fault::stream, cat("Unexpected failure: ", error.what()));
  } catch (...) {
    post_error(Fault::stream, "Unexpected failure.");
  }
  return GST_FLOW_ERROR;
}

GstFlowReturn Host::guard(const std::function<void()>& work) noexcept {
  const auto flow = catching([&] {
    const ThreadLimit limit(threads_);
    work();
  });
  // gst-launch waits for open progress to end.
  if (std::exchange(last_progress_, std::nullopt)) {
    const bool done = flow == GST_FLOW_OK;
    post_progress(done ? GST_PROGRESS_TYPE_COMPLETE : GST_PROGRESS_TYPE_CANCELED, done ? "done" : "stopped");
  }
  return flow;
}

void Host::log(const std::string& text) { GST_CAT_INFO_OBJECT(category(), owner_, "%s", text.c_str()); }

void Host::warn(const std::string& text) {
  constexpr std::size_t most_remembered = 256;
  if (warned_.size() == most_remembered) warned_.clear();
  if (!warned_.insert(text).second) return;
  GST_CAT_WARNING_OBJECT(category(), owner_, "warning: %s", text.c_str());
  gst_element_message_full(owner_, GST_MESSAGE_WARNING, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED,
                           g_utf8_make_valid(text.c_str(), -1), nullptr, __FILE__, GST_FUNCTION, __LINE__);
}

void Host::post(const Fields& fields) {
  GstStructure* structure = gst_structure_new_empty(blueprint_.about.name);
  for (const auto& field : fields) set_field(structure, field);
  GST_CAT_DEBUG_OBJECT(category(), owner_, "%" GST_PTR_FORMAT, structure);
  gst_element_post_message(owner_, gst_message_new_element(GST_OBJECT(owner_), structure));
}

bool Host::behind_live_source() {
  const Ref<GstPad> pad(gst_element_get_static_pad(owner_, "sink"));
  const Ref<GstQuery> query(gst_query_new_latency());
  gboolean live = FALSE;
  if (pad && gst_pad_peer_query(pad.get(), query.get())) gst_query_parse_latency(query.get(), &live, nullptr, nullptr);
  return live != FALSE;
}

std::optional<std::string> Host::setting_of_next(std::string_view element, const char* property) {
  const Ref<GstPad> pad(gst_element_get_static_pad(owner_, "src"));
  const auto next = sole_consumer(pad.get());
  if (!next || of(next.get()).about().name != element) return std::nullopt;
  char* text = nullptr;
  g_object_get(next.get(), property, &text, nullptr);
  return adopt(text);
}

std::optional<std::int64_t> Host::running_time() {
  const GstClockTime time = gst_element_get_current_running_time(owner_);
  return GST_CLOCK_TIME_IS_VALID(time) ? std::optional<std::int64_t>(time) : std::nullopt;
}

Pixels Host::choose(std::span<const Pixels> offered) {
  const Ref<GstPad> pad(gst_element_get_static_pad(owner_, "src"));
  // videoconvert lists first what it would pass on unconverted.
  const Ref<GstCaps> wanted(gst_pad_peer_query_caps(pad.get(), nullptr));
  for (guint index = 0; index < gst_caps_get_size(wanted.get()); ++index) {
    const Ref<GstCaps> option(gst_caps_copy_nth(wanted.get(), index));
    for (const auto pixels : offered) {
      if (gst_caps_can_intersect(option.get(), caps_of(Port{{Media::video}, {pixels}}).get())) return pixels;
    }
  }
  return offered.front();
}

}  // namespace spi::gst
