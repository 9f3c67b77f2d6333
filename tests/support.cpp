#include "support.hpp"

#include <cstring>
#include <iostream>

#include "common/attachments.hpp"
#include "common/caps.hpp"
#include "common/mapping.hpp"
#include "launch.hpp"
#include "numeric/statistics.hpp"

namespace spi::test {
namespace {

using gst::Ref;

struct Skipped {};
bool skipped = false;

/// True if the message ends the stream.
bool take(GstMessage* message, Outcome& outcome) {
  g_autoptr(GError) error = nullptr;
  const auto type = GST_MESSAGE_TYPE(message);
  if (type == GST_MESSAGE_ERROR) gst_message_parse_error(message, &error, nullptr);
  if (type == GST_MESSAGE_WARNING) gst_message_parse_warning(message, &error, nullptr);
  if (type == GST_MESSAGE_ERROR) outcome.error += error->message;
  if (type == GST_MESSAGE_WARNING) outcome.warnings += error->message;
  if (type == GST_MESSAGE_QOS) ++outcome.skipped;
  if (type == GST_MESSAGE_ELEMENT)
    outcome.messages.push_back(adopt(gst_structure_to_string(gst_message_get_structure(message))));
  gst_message_unref(message);
  return type == GST_MESSAGE_ERROR || type == GST_MESSAGE_EOS;
}

}  // namespace

StoredFrame frame_in(GstBuffer* buffer, GstPad* pad) {
  const Ref<GstCaps> caps(gst_pad_get_current_caps(pad));
  const gst::Mapping mapping(buffer, {gst::format_of(caps.get()), caps.get()}, GST_MAP_READ);
  StoredFrame frame(mapping.frame.format);
  copy_frame(mapping.frame, frame);
  frame.errors = mapping.frame.errors;
  frame.stamp = {static_cast<std::int64_t>(GST_BUFFER_OFFSET(buffer)), GST_BUFFER_PTS(buffer),
                 GST_BUFFER_DURATION(buffer)};
  return frame;
}

std::map<std::string, void (*)(TCase*)>& registry() {
  static std::map<std::string, void (*)(TCase*)> tests;
  return tests;
}

void in_scratch_folder(void (*body)()) {
  std::string failure;
  try {
    const bench::Scratch folder;
    body();
  } catch (const Skipped&) {
    skipped = true;
  } catch (const std::exception& error) {
    failure = error.what();
  }
  fail_unless(failure.empty(), "%s", failure.substr(0, 1500).c_str());
}

bool was_skipped() { return skipped; }

void skip_test(const char* reason) {
  std::cout << "Skipped: " << reason << ".\n";
  throw Skipped();
}

void expect(bool holds, const std::string& what) {
  if (!holds) throw std::logic_error(what);
}

void expect_near(double found, double wanted, double tolerance, const std::string& what) {
  expect(std::abs(found - wanted) <= tolerance, cat(what, " is ", found, ", not within ", tolerance, " of ", wanted));
}

void expect_in(const std::string& text, const std::string& part) {
  expect(text.find(part) != std::string::npos, cat('"', part, "\" is not in \"", text, '"'));
}

std::string error_from(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

Outcome attempt(const std::string& description, const std::function<void(GstElement*)>& when_paused) {
  const bool ends_in_sink = description.find("sink", description.rfind('!')) != std::string::npos;
  g_autoptr(GError) error = nullptr;
  const Ref<GstElement> pipeline(gst_parse_launch(
      (ends_in_sink ? description : description + " ! fakesink name=out signal-handoffs=true").c_str(), &error));
  expect(error == nullptr, cat(description, ": ", error ? error->message : ""));
  Outcome outcome;
  if (const Ref<GstElement> sink(gst_bin_get_by_name(GST_BIN(pipeline.get()), "out")); sink) {
    const auto keep = +[](GstElement*, GstBuffer* buffer, GstPad* pad, Outcome* kept) {
      kept->frames.push_back(frame_in(buffer, pad));
    };
    g_signal_connect(sink.get(), "handoff", G_CALLBACK(keep), &outcome);
  }
  if (when_paused) {
    gst_element_set_state(pipeline.get(), GST_STATE_PAUSED);
    gst_element_get_state(pipeline.get(), nullptr, nullptr, GST_CLOCK_TIME_NONE);
    when_paused(pipeline.get());
  }
  gst_element_set_state(pipeline.get(), GST_STATE_PLAYING);
  const Ref<GstBus> bus(gst_element_get_bus(pipeline.get()));
  while (!take(gst_bus_timed_pop(bus.get(), GST_CLOCK_TIME_NONE), outcome)) continue;
  gst_element_set_state(pipeline.get(), GST_STATE_NULL);
  return outcome;
}

Outcome run(const std::string& description) {
  auto outcome = attempt(description);
  expect(outcome.error.empty(), description + ": " + outcome.error);
  return outcome;
}

void expect_refusal(const std::string& description, const std::string& part) {
  const auto error = attempt(description).error;
  expect(error.find(part) != std::string::npos, cat(description, " gave \"", error, "\", without \"", part, '"'));
}

Harness::Harness(const std::string& description)
    : harness(gst_harness_new_parse(description.c_str())), bus_(gst_bus_new()) {
  gst_element_set_bus(harness->element, bus_);
  gst_harness_set_live(harness, FALSE);
}

Harness::~Harness() {
  gst_bus_set_flushing(bus_, TRUE);
  gst_harness_teardown(harness);
  gst_object_unref(bus_);
}

GstFlowReturn Harness::push(const Frame& frame, int padding, const std::function<void(GstBuffer*)>& dress) {
  const auto caps = gst::caps_of(frame.format);
  if (format_ != frame.format) gst_harness_set_src_caps(harness, gst_caps_ref(caps.get()));
  format_ = frame.format;
  const gst::Layout layout(frame.format, caps.get());
  GstBuffer* buffer = gst_buffer_new_allocate(nullptr, layout.bytes + (frame.format.height + 1UL) * padding, nullptr);
  if (padding > 0) {
    gst_buffer_memset(buffer, 0, 0xFF, gst_buffer_get_size(buffer));
    gsize offsets[GST_VIDEO_MAX_PLANES] = {static_cast<gsize>(padding)};
    gint strides[GST_VIDEO_MAX_PLANES] = {layout.video.stride[0] + padding};
    gst_buffer_add_video_meta_full(buffer, GST_VIDEO_FRAME_FLAG_NONE, layout.video.finfo->format, frame.format.width,
                                   frame.format.height, 1, offsets, strides);
  }
  {
    gst::Mapping mapping(buffer, layout, GST_MAP_WRITE);
    copy_frame(frame, mapping.frame);
  }
  GST_BUFFER_OFFSET(buffer) = frame.stamp.number;
  GST_BUFFER_OFFSET_END(buffer) = frame.stamp.number + 1;
  GST_BUFFER_PTS(buffer) = frame.stamp.time.value_or(GST_CLOCK_TIME_NONE);
  GST_BUFFER_DURATION(buffer) = frame.stamp.duration.value_or(GST_CLOCK_TIME_NONE);
  gst::attach_error_bars(buffer, frame.errors);
  if (dress) dress(buffer);
  return gst_harness_push(harness, buffer);
}

StoredFrame Harness::pull() {  // NOLINT(readability-make-member-function-const)
  const Ref<GstBuffer> buffer(gst_harness_try_pull(harness));
  if (!buffer) expect(false, "No frame came. " + said());
  return frame_in(buffer.get(), harness->sinkpad);
}

StoredFrame Harness::process(const Frame& frame) {
  push(frame);
  return pull();
}

void Harness::flush() const {
  gst_harness_push_event(harness, gst_event_new_flush_start());
  gst_harness_push_event(harness, gst_event_new_flush_stop(TRUE));
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  gst_harness_push_event(harness, gst_event_new_segment(&segment));
}

void Harness::set(const char* element, const char* property, const char* value) const {
  const Ref<GstElement> found(gst_harness_find_element(harness, element));
  gst_util_set_object_arg(G_OBJECT(found.get()), property, value);
}

std::string Harness::said() const {
  Outcome outcome;
  while (GstMessage* message = gst_bus_pop(bus_)) take(message, outcome);
  return outcome.error + outcome.warnings + join(outcome.messages, "\n");
}

std::vector<std::string> element_names() {
  std::vector<std::string> names;
  GList* features = gst_registry_get_feature_list(gst_registry_get(), GST_TYPE_ELEMENT_FACTORY);
  for (const GList* each = features; each; each = each->next) {
    const Ref<GstPlugin> plugin(gst_plugin_feature_get_plugin(GST_PLUGIN_FEATURE(each->data)));
    if (plugin && g_strcmp0(gst_plugin_get_source(plugin.get()), "gst-spi") == 0)
      names.emplace_back(GST_OBJECT_NAME(each->data));
  }
  gst_plugin_feature_list_free(features);
  std::ranges::sort(names);
  expect(names.size() > 10, "Our plugins were not found");
  return names;
}

std::vector<GParamSpec*> own_properties(GstElement* element) {
  guint count = 0;
  const std::unique_ptr<GParamSpec*, void (*)(gpointer)> all(
      g_object_class_list_properties(G_OBJECT_GET_CLASS(element), &count), g_free);
  std::vector own(all.get(), all.get() + count);
  std::erase_if(own, [&](GParamSpec* property) { return property->owner_type != G_OBJECT_TYPE(element); });
  std::ranges::sort(own, {}, [](GParamSpec* property) { return std::string_view(property->name); });
  return own;
}

StoredFrame gray_frame(int width, int height, const std::function<double(int, int)>& count_at) {
  Format format;
  format.width = width;
  format.height = height;
  format.pixels = Pixels::gray16_le;
  StoredFrame frame(format);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) reinterpret_cast<std::uint16_t*>(frame.row(y))[x] = std::lround(count_at(x, y));
  }
  return frame;
}

StoredFrame cube_of(int width, int height, int components, int bands,
                    const std::function<double(int, int, int)>& value_at) {
  Format size;
  size.width = width;
  size.height = height;
  StoredFrame frame(cube_from(size, components > 1 ? Media::stokes : Media::spectral, components, bands));
  for (int row = 0; row < components * bands * height; ++row) {
    for (int x = 0; x < width; ++x)
      frame.cube().row(row / height, row % height)[x] = static_cast<float>(value_at(row / height, x, row % height));
  }
  return frame;
}

double rms_difference(const Frame& first, const Frame& second, bool few_unknown) {
  const auto size = first.cube().size();
  expect(size == second.cube().size(), "The cubes differ in size");
  double sum = 0;
  std::ptrdiff_t unknown = 0;
  for (std::ptrdiff_t at = 0; at < size; ++at) {
    const double difference = first.cube().data[at] - second.cube().data[at];
    if (std::isnan(difference)) {
      ++unknown;
    } else {
      sum += square(difference);
    }
  }
  return unknown > (few_unknown ? size / 10 : 0) ? NAN : std::sqrt(sum / static_cast<double>(size - unknown));
}

bool identical(const Frame& first, const Frame& second) {
  const auto& format = first.format;
  if (format.width != second.format.width || format.height != second.format.height ||
      format.planes() != second.format.planes())
    return false;
  if (format.media != Media::video)
    return std::memcmp(first.planes[0], second.planes[0], sizeof(float) * first.cube().size()) == 0;
  const auto& layout = layout_of(format.pixels);
  for (int y = 0; y < format.height; ++y) {
    if (!std::equal(first.row(y), first.row(y) + std::ptrdiff_t{format.width} * layout.samples * layout.sample_bytes,
                    second.row(y)))
      return false;
  }
  return true;
}

}  // namespace spi::test
