#pragma once

#include <chrono>
#include <mutex>
#include <set>

#include "base/error.hpp"
#include "common/element.hpp"

namespace spi::gst {

/// What every adapter keeps for one GstElement: its settings, its element, cancellation, and the exception barrier.
class Host : public Context {
 public:
  Host(GstElement* owner, const Blueprint& blueprint);

  template <class Adapter = Host>
  static Adapter& of(gpointer owner) {
    return static_cast<Adapter&>(*static_cast<Host*>(g_object_get_qdata(G_OBJECT(owner), quark())));
  }
  static GQuark quark();

  void set_property(guint index, const GValue* value);
  void get_property(guint index, GValue* value);

  /// Asks the work in hand to stop, and any that starts before `resume`. From any thread.
  void cancel();
  void resume();

  /// Runs `work`, closes its progress, and turns what it throws into a bus error.
  GstFlowReturn guard(const std::function<GstFlowReturn()>& work) noexcept;

  Job job() override;
  void warn(const std::string& text) override;
  void post(const Fields& fields) override;
  bool behind_live_source() override;
  std::optional<std::int64_t> running_time() override;
  Pixels choose(std::span<const Pixels> offered) override;

 protected:
  void make_element();
  void destroy_element() { element_.reset(); }

  /// Hands the element the latest settings. True if they changed.
  bool refresh_settings();

  template <class Kind>
  Kind& element() const {
    return static_cast<Kind&>(*element_);
  }

  GstElement* const owner_;
  const Blueprint& blueprint_;

 private:
  void post_progress(GstProgressType type, const std::string& text);
  void post_error(Fault fault, const std::string& text);

  std::mutex mutex_;  // guards the next three, which the application's threads touch
  std::any settings_;
  bool settings_changed_ = false;
  std::stop_source stop_;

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
