// What every element promises, checked on all of them alike.
#include <future>
#include <random>

#include "base/parallel.hpp"
#include "common/caps.hpp"
#include "common/mapping.hpp"
#include "process.hpp"
#include "rigs.hpp"

namespace spi::test {
namespace {

using gst::Ref;

enum class Input { none, mosaic, slit, readings, stokes };

struct Subject {
  std::string element;  // with what it needs to run
  Input input;
  int frames_to_a_result = 1;

  std::string name() const { return split(element, " ").front(); }
  bool is_sink() const { return name() == "cubesink"; }
};

std::vector<Subject> subjects() {
  std::vector<Subject> all{{"spisrc instrument=rig.toml", Input::none},
                           {"spisrc location=frame%d.tif loop=true", Input::none},
                           {"cubesrc location=cube%d.hdr loop=true", Input::none},
                           {"remap", Input::slit},
                           {"polardemosaic color=mono", Input::mosaic},
                           {"stokesfit", Input::mosaic, 4},
                           {"stokesdemod", Input::readings},
                           {"stokesviz", Input::stokes},
                           {"stokesviz view=spectrum", Input::stokes},
                           {"stokesmap", Input::stokes},
                           {"stokesprobe", Input::stokes},
                           {"descatter", Input::stokes},
                           {"cubesink location=out%d.tif overwrite=true", Input::stokes},
                           {"cubesink location=raw%d.tif overwrite=true", Input::mosaic}};
  if (has_networks()) {
    all.insert(all.end(), {{"dipsp max-iterations=2", Input::readings},
                           {"despeckle", Input::readings},
                           {"despeckle model=builtin", Input::stokes},
                           {"tsmpn model=builtin", Input::stokes}});
  }
  return all;
}

std::vector<Subject> subjects_with_input() {
  auto all = subjects();
  std::erase_if(all, [](const Subject& subject) { return subject.input == Input::none; });
  return all;
}

/// A plausible frame or, with `fill`, one that holds only that. Counts cannot be NaN or infinite, and clip instead.
StoredFrame input_for(Input input, int width, int height, std::optional<double> fill = {}) {
  const auto texture = [](int x, int y) {
    return 1 + 0.3 * std::sin(0.9 * x + 0.002 * y * y) + 0.02 * ((x * 7 + y * 13) % 5);
  };
  if (input == Input::mosaic || input == Input::slit) {
    auto frame = gray_frame(width, height, [&](int x, int y) {
      return !fill ? 20000 * texture(x, y) : *fill == 0 ? 0 : 65535;
    });
    if (input == Input::slit)
      frame.format.instrument = cat("[sensor]\nwidth = ", width, "\nheight = ", height,
                                    "\n[spectrograph]\nfirst_column_nm = 400\nlast_column_nm = 800");
    return frame;
  }
  const int bands = input == Input::readings ? 48 : 3;
  auto frame = cube_of(width, height, 4, bands, [&](int plane, int x, int y) {
    return texture(x, y) * std::array{1.0, 0.3, -0.2, 0.1}[plane / bands];
  });
  for (int band = 0; band < bands; ++band) frame.format.wavelengths.push_back(480 + 320.0 * band / bands);
  if (input == Input::readings) frame = readings_of(frame, bench::plates_text(two_plates), 0.01);
  if (fill) std::fill_n(frame.cube().data, frame.cube().size(), static_cast<float>(*fill));
  return frame;
}

/// An element between test pads, which numbers its frames.
class Trial {
 public:
  explicit Trial(const Subject& subject) : harness(subject.element), subject_(subject) {}

  /// Nothing from a sink, or if the element refused; a refusal must be one that was foreseen.
  std::optional<StoredFrame> feed(Frame frame, int padding = 0) {
    GstFlowReturn flow = GST_FLOW_OK;
    for (int count = 0; count < subject_.frames_to_a_result && flow == GST_FLOW_OK; ++count, ++number_) {
      frame.stamp = {number_, number_ * 1000, 1000};
      flow = harness.push(frame, padding);
    }
    number_ = pieces<std::int64_t>(number_, subject_.frames_to_a_result) * subject_.frames_to_a_result;
    said = harness.said();
    refused = flow != GST_FLOW_OK;
    expect(said.find("Unexpected") == std::string::npos && (!refused || !said.empty()),
           cat(subject_.element, ": ", flow, " ", said));
    if (refused || (!subject_.is_sink() && harness.waiting() == 0)) return std::nullopt;
    if (!subject_.is_sink()) return harness.pull();
    const auto name = cat(frame.format.media == Media::video ? "raw" : "out", number_ - 1, ".tif");
    return read_as_cube(name);
  }

  StoredFrame result(const Frame& frame, int padding = 0) {
    auto output = feed(frame, padding);
    expect(output.has_value(),
           cat(subject_.element, " gave nothing of ", frame.format.width, "x", frame.format.height, ": ", said));
    return std::move(*output);
  }

  Harness harness;
  std::string said;
  bool refused = false;

 private:
  const Subject& subject_;
  std::int64_t number_ = 0;
};

bool all_finite(const Frame& frame) {
  return frame.format.media == Media::video ||
         Eigen::ArrayXf::Map(frame.cube().data, frame.cube().size()).isFinite().all();
}

SPI_TEST(every_element_is_under_contract) {
  const auto all = subjects();
  for (const auto& name : element_names())
    expect(std::ranges::count(all, name, &Subject::name) > 0, name + " is not among the subjects");
}

SPI_TEST(every_element_takes_new_caps_of_odd_and_tiny_sizes) {
  for (const auto& subject : subjects_with_input()) {
    Trial trial(subject);
    for (const auto& [width, height] :
         {std::pair(33, 35), {2, 2}, {1, 1}, {67, 1}, {1, 18}, {3, 5}, {129, 3}, {33, 35}}) {
      const auto output = trial.feed(input_for(subject.input, width, height));
      // A mosaic needs a whole cell.
      const bool too_small = subject.name() == "polardemosaic" && std::min(width, height) < 2;
      expect(too_small ? trial.refused : output && all_finite(*output),
             cat(subject.element, " at ", width, "x", height, ": ", trial.said));
    }
  }
}

SPI_TEST(every_element_recovers_from_black_clipped_unknown_and_infinite_frames) {
  for (const auto& subject : subjects_with_input()) {
    Trial trial(subject);
    const auto plain = input_for(subject.input, 37, 34);
    for (const double fill : {0.0, std::nan(""), HUGE_VAL, -HUGE_VAL, 3e38, -1.0}) {
      const auto output = trial.result(input_for(subject.input, 37, 34, fill));
      if (std::isnan(fill) && output.format.media != Media::video && !subject.is_sink())
        expect(!all_finite(output), subject.element + " made numbers of nothing");
      auto spotted = input_for(subject.input, 37, 34);
      if (spotted.format.media != Media::video) spotted.cube().row(1, 9)[9] = static_cast<float>(fill);
      trial.result(spotted);
      expect(all_finite(trial.result(plain)), cat(subject.element, " after ", fill));
    }
  }
}

SPI_TEST(every_element_reads_padded_rows_and_runs_beside_a_twin) {
  for (const auto& subject : subjects_with_input()) {
    const auto frame = input_for(subject.input, 41, 36);
    const auto alone = Trial(subject).result(frame);
    if (frame.format.media == Media::video)
      expect(identical(Trial(subject).result(frame, 22), alone), subject.element + " with padded rows");
    if (subject.is_sink()) continue;  // twins would share their files
    auto twin = std::async(std::launch::async, [&] { return Trial(subject).result(frame); });
    const bool same = identical(Trial(subject).result(frame), alone);
    expect(identical(twin.get(), alone) && same, subject.element + " beside a twin");
  }
}

/// Its extremes, each of its choices, or for text something that makes no sense.
std::vector<std::string> values_for(GParamSpec* property) {
  if (G_IS_PARAM_SPEC_BOOLEAN(property)) return {"true", "false"};
  if (G_IS_PARAM_SPEC_INT(property))
    return {cat(G_PARAM_SPEC_INT(property)->minimum), cat(std::min(G_PARAM_SPEC_INT(property)->maximum, 17))};
  if (G_IS_PARAM_SPEC_DOUBLE(property))
    return {exact(G_PARAM_SPEC_DOUBLE(property)->minimum), exact(G_PARAM_SPEC_DOUBLE(property)->maximum)};
  if (!G_IS_PARAM_SPEC_ENUM(property)) return {"no/such %s%n thing"};
  std::vector<std::string> nicks;
  for (const auto* value = G_PARAM_SPEC_ENUM(property)->enum_class->values; value->value_nick; ++value)
    nicks.emplace_back(value->value_nick);
  return nicks;
}

SPI_TEST(every_property_can_change_between_frames) {
  for (const auto& subject : subjects_with_input()) {
    Trial trial(subject);
    const auto frame = input_for(subject.input, 34, 33);
    trial.result(frame);
    const Ref<GstElement> element(gst_harness_find_element(trial.harness.harness, subject.name().c_str()));
    for (GParamSpec* property : own_properties(element.get())) {
      GValue before = G_VALUE_INIT;
      g_object_get_property(G_OBJECT(element.get()), property->name, &before);
      for (const auto& value : values_for(property)) {
        gst_util_set_object_arg(G_OBJECT(element.get()), property->name, value.c_str());
        trial.feed(frame);
      }
      g_object_set_property(G_OBJECT(element.get()), property->name, &before);
      g_value_unset(&before);
    }
    expect(all_finite(trial.result(frame)), subject.element);
  }
}

void set_properties_again(GstElement* element) {
  for (GParamSpec* property : own_properties(element)) {
    g_auto(GValue) value = G_VALUE_INIT;
    g_object_get_property(G_OBJECT(element), property->name, &value);
    g_object_set_property(G_OBJECT(element), property->name, &value);
  }
}

SPI_TEST(every_element_takes_state_changes_seeks_and_an_end_at_any_moment) {
  write_lenslet_rig();
  std::mt19937 random(5);  // NOLINT(cert-msc32-c,cert-msc51-cpp): repeatable
  for (const auto& subject : subjects()) {
    for (const int number : {0, 1}) {
      const auto input = input_for(subject.input == Input::none ? Input::stokes : subject.input, 40, 36);
      write_frame(cat("frame", number, ".tif"),
                  input_for(subject.input == Input::slit ? Input::slit : Input::mosaic, 40, 36), true);
      if (input.format.media != Media::video) write_frame(cat("cube", number, ".hdr"), input, true);
    }
    const bool frames = subject.input == Input::mosaic || subject.input == Input::slit;
    const auto description = cat(subject.input == Input::none ? ""
                                 : frames                     ? "spisrc location=frame%d.tif loop=true ! "
                                                              : "cubesrc location=cube%d.hdr loop=true ! ",
                                 subject.element, " name=subject", subject.is_sink() ? "" : " ! queue ! fakesink");
    const Ref<GstElement> pipeline(gst_parse_launch(description.c_str(), nullptr));
    const Ref<GstBus> bus(gst_element_get_bus(pipeline.get()));
    const auto settle = [&](GstState state) {
      gst_element_set_state(pipeline.get(), state);
      expect(gst_element_get_state(pipeline.get(), nullptr, nullptr, 60 * GST_SECOND) == GST_STATE_CHANGE_SUCCESS,
             description + " did not settle");
    };
    for (int action = 0; action < 24; ++action) {
      const auto lot = random() % 8;
      if (lot < 5)
        gst_element_set_state(pipeline.get(), std::array{GST_STATE_READY, GST_STATE_PAUSED, GST_STATE_PLAYING,
                                                         GST_STATE_PLAYING, GST_STATE_READY}[lot]);
      if (lot == 5 || lot == 6)
        gst_element_seek_simple(pipeline.get(), GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                                static_cast<gint64>(random() % 400) * GST_MSECOND);
      if (lot == 7) settle(GST_STATE_PLAYING);
      std::this_thread::sleep_for(std::chrono::microseconds(random() % 4000));
      if (lot == 7)
        set_properties_again(Ref<GstElement>(gst_bin_get_by_name(GST_BIN(pipeline.get()), "subject")).get());
    }
    settle(GST_STATE_PLAYING);
    gst_element_send_event(pipeline.get(), gst_event_new_eos());
    g_autoptr(GstMessage) last = gst_bus_timed_pop_filtered(
        bus.get(), 60 * GST_SECOND, static_cast<GstMessageType>(GST_MESSAGE_EOS | GST_MESSAGE_ERROR));
    settle(GST_STATE_NULL);
    expect(last && GST_MESSAGE_TYPE(last) == GST_MESSAGE_EOS,
           cat(description, ": ",
               last && gst_message_get_structure(last) ? adopt(gst_structure_to_string(gst_message_get_structure(last)))
                                                       : "no end"));
  }
}

SPI_TEST(no_element_leaks_an_object_whether_it_ends_or_fails) {
  write_lenslet_rig();
  const std::string frames = "spisrc instrument=rig.toml num-buffers=4 ! ";
  std::vector<std::pair<std::string, int>> pipelines{
      {frames + "remap ! stokesdemod ! stokesprobe ! tee name=t ! queue ! stokesviz ! fakesink t. ! queue ! stokesmap "
                "! cubesink location=%d.hdr",
       0},
      {"cubesrc location=%d.hdr ! stokesviz ! fakesink", 0},
      {frames + "stokesfit ! descatter ! fakesink", 0},
      {frames + "polardemosaic ! fakesink", 1},
      {"cubesrc location=absent.hdr ! fakesink", 1}};
  if (has_networks())
    pipelines.emplace_back(frames + "remap ! despeckle ! dipsp max-iterations=1 ! tsmpn ! fakesink", 0);
  for (const auto& [pipeline, status] : pipelines) {
    const auto output = shell(
        cat("GST_TRACERS=leaks GST_DEBUG=GST_TRACER:7 gst-launch-1.0 -q ", pipeline, status == 0 ? "" : " || exit 1"),
        status);
    expect_in(output, "object-alive.class");  // the tracer ran
    const auto leak = output.find("object-alive, type-name=(string)G");
    expect(leak == std::string::npos, pipeline + ": " + output.substr(std::min(leak, output.size()), 400));
  }
}

}  // namespace
}  // namespace spi::test
