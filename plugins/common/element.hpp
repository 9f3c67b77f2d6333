#pragma once

#include <map>
#include <memory>
#include <span>
#include <variant>

#include "base/cache.hpp"
#include "base/job.hpp"
#include "common/plugin.hpp"
#include "common/property.hpp"
#include "cube/frame.hpp"
#include "io/playlist.hpp"

// An element is a plain class. It is made when its stream starts and destroyed when it stops, and is called from one
// thread at a time. It reports a failure by throwing.
namespace spi::gst {

using Fields = std::map<std::string, std::variant<bool, std::int64_t, double, std::string, std::vector<double>>>;
using Field = Fields::value_type;

/// What an element may ask of the pipeline.
class Context {
 public:
  virtual ~Context() = default;

  /// Stops on a flush or a shutdown. Its progress goes to the bus.
  virtual Job job() = 0;

  /// Posts a warning, unless this stream has had the same one.
  virtual void warn(const std::string& text) = 0;

  /// Logs a decision in the element's debug category.
  virtual void log(const std::string& text) = 0;

  /// Posts a message named after the element.
  virtual void post(const Fields& fields) = 0;

  virtual bool behind_live_source() = 0;

  /// A text property of the next of our elements, if that has this name and gets the whole stream.
  virtual std::optional<std::string> setting_of_next(std::string_view element, const char* property) = 0;

  /// In nanoseconds; nothing until the pipeline has a clock.
  virtual std::optional<std::int64_t> running_time() = 0;

  /// The one of `offered` that downstream takes most readily.
  virtual Pixels choose(std::span<const Pixels> offered) = 0;
};

class Element {
 public:
  virtual ~Element() = default;
  virtual void adopt(const std::any& settings) = 0;
  void attach(Context& context) { context_ = &context; }

 protected:
  Context& context() const { return *context_; }

 private:
  Context* context_ = nullptr;
};

/// How a filter's output follows from its input, as far as its settings tell before any stream comes. Caps negotiate
/// through it in both directions.
struct Proportions {
  enum class Size {
    kept,
    even_as_i420,  // kept, but an odd side gains a pixel as I420
    halved,        // an odd pixel is dropped
    unrelated
  };

  Size size = Size::kept;
  int frames_to_a_result = 1;
};

class Filter : public Element {
 public:
  /// A filter that differs from the default hides this with its own, which takes its settings.
  static Proportions proportions(const auto& /*settings*/) { return {}; }

  /// Returns the output's format. Called before the first frame, after a flush, and when a property or the input's
  /// format changes. It is not shown the input's notes, and a cube's own notes are put after those.
  virtual Format configure(const Format& input) = 0;

  /// Fills `output`, and may amend its stamp, notes and instrument. False yields no frame.
  virtual bool process(const Frame& input, Frame& output) = 0;

  /// Whether it can work from a deferred cube in place of the planes. Asked after `configure`.
  virtual bool takes_deferred() const { return false; }

  /// After a flush. It forgets all that it has learned from frames.
  virtual void reset() {}

  /// At the end of the stream.
  virtual void finish() {}
};

/// A filter that passes its input's buffers on.
class Observer : public Filter {
 public:
  virtual void observe(const Frame& input) = 0;
  bool process(const Frame& /*input*/, Frame& /*output*/) final { return false; }
};

class Source : public Element {
 public:
  virtual std::unique_ptr<FrameSource> open() = 0;
};

class Sink : public Element {
 public:
  /// Called before the stream starts, so that a wrong name costs no computed frame, and when a property changes.
  virtual void prepare() = 0;
  virtual void consume(const Frame& input) = 0;
};

/// Gives an element its own copy of the settings, which changes only between frames.
template <class Base, class OwnSettings>
class With : public Base {
 public:
  using Settings = OwnSettings;
  void adopt(const std::any& latest) final { settings = std::any_cast<const Settings&>(latest); }

 protected:
  Settings settings;
};

/// What a pad carries.
struct Port {
  std::vector<Media> media = {};
  std::vector<Pixels> pixels = {};
  const char* limits = "";  // further fields, as in a caps string
};

inline const Port sensor_frames{{Media::video}, {Pixels::gray16_le, Pixels::gray16_be, Pixels::gray8}};
inline const Port spectral_cubes{{Media::spectral}};
inline const Port stokes_cubes{{Media::stokes}};
inline const Port full_stokes_cubes{{Media::stokes}, {}, ", components=4"};
inline const Port any_cubes{{Media::stokes, Media::spectral}};

struct About {
  const char* name;
  const char* title;
  const char* description;
  Port input = {};
  Port output = {};
};

struct Blueprint {
  About about;
  std::any defaults;
  std::vector<Property> properties;
  std::unique_ptr<Element> (*make)();
  Proportions (*proportions)(const std::any& settings) = nullptr;  // of a filter
  bool observes = false;
  GstDebugCategory* category = nullptr;
};

/// One of these, at namespace scope, adds an element to its plugin.
template <class Class>
struct Registration {
  Registration() {
    plugin_elements().push_back([] {
      using Settings = typename Class::Settings;
      Blueprint blueprint{Class::about(), Settings(), Class::properties().list,
                          []() -> std::unique_ptr<Element> { return std::make_unique<Class>(); }};
      if constexpr (std::is_base_of_v<Filter, Class>) {
        blueprint.proportions = [](const std::any& settings) {
          return Class::proportions(std::any_cast<const Settings&>(settings));
        };
        blueprint.observes = std::is_base_of_v<Observer, Class>;
      }
      return blueprint;
    });
  }
};

}  // namespace spi::gst
