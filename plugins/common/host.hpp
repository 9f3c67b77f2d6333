#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <set>

#include "base/error.hpp"
#include "common/early_error.hpp"
#include "common/element.hpp"

namespace spi::gst {

/// Ends the work in hand on account of an error that is on the bus already.
struct AlreadyReported : std::exception {};

/// What every adapter keeps for one GstElement: its settings, its element, cancellation, and the exception barrier.
class Host : public Context {
 public:
  Host(GstElement* owner, const Blueprint& blueprint);

  template <class Adapter = Host>
  static Adapter& of(gpointer owner) {
    return static_cast<Adapter&>(*static_cast<Host*>(g_object_get_qdata(G_OBJECT(owner), quark())));
  }
  static GQuark quark();

  GstElement* owner() const { return owner_; }
  const About& about() const { return blueprint_.about; }
  GstDebugCategory* category() const { return blueprint_.category; }

  /// Whether it is between the start and the end of a stream, and whether it has posted an error in that stream.
  bool started() const { return started_; }
  bool failed() const { return failed_; }

  /// The index after the element's own properties is that of n-threads.
  void set_property(guint index, const GValue* value);
  void get_property(guint index, GValue* value);

  /// Asks the work in hand to stop, and any that starts before `resume`. From any thread.
  void cancel();
  void resume();

  /// Runs `work`, and turns what it throws into a bus error. From any thread.
  GstFlowReturn catching(const std::function<void()>& work) noexcept;

  /// The same for work that calls the element: it gets the element's threads, and its progress is closed.
  GstFlowReturn guard(const std::function<void()>& work) noexcept;

  Job job() override;
  void warn(const std::string& text) override;
  void log(const std::string& text) override;
  void post(const Fields& fields) override;
  bool behind_live_source() override;
  std::optional<std::string> setting_of_next(std::string_view element, const char* property) override;
  std::optional<std::int64_t> running_time() override;
  Pixels choose(std::span<const Pixels> offered) override;

 protected:
  /// Makes the element for a new stream, and runs `prepare`. After a failure it is stopped again.
  bool start(const std::function<void()>& prepare = {});
  void stop();

  Proportions proportions();

  /// Logs how long a frame has taken since `began`, and returns that.
  GstClockTime log_frame(const Stamp& stamp, GstClockTime began);

  /// Hands the element the latest settings. True if they changed.
  bool refresh_settings();

  template <class Kind>
  Kind& element() const {
    return static_cast<Kind&>(*element_);
  }

  GstElement* const owner_;
  const Blueprint& blueprint_;

 private:
  void warn_of_unused_properties();
  void post_progress(GstProgressType type, const std::string& text);
  void post_error(Fault fault, const std::string& text);

  std::mutex mutex_;  // guards the next five, which other threads touch
  std::any settings_;
  bool settings_changed_ = false;
  std::set<guint> given_;  // the properties that were set
  std::stop_source stop_;
  std::optional<EarlyError> early_error_;

  std::atomic_int threads_ = 0;
  std::atomic_bool started_ = false;
  std::atomic_bool failed_ = false;

  std::unique_ptr<Element> element_;
  std::set<std::string> warned_;
  std::optional<std::chrono::steady_clock::time_point> last_progress_;  // set while progress is open
};

/// What an adapter adds to the type registration that all share.
struct Adapter {
  GType parent;
  const char* classification;
  GParamFlags mutability;
  void (*init_class)(GstElementClass* klass);
  Host* (*make_host)(GstElement* owner, const Blueprint& blueprint);
};

Adapter filter_adapter();
Adapter source_adapter();
Adapter sink_adapter();

}  // namespace spi::gst
