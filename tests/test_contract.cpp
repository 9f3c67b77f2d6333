// What every element promises, checked on all of them alike.
#include <future>
#include <random>

#include "base/parallel.hpp"
#include "common/caps.hpp"
#include "common/mapping.hpp"
#include "process.hpp"
#include "subjects.hpp"

namespace spi::test {
namespace {

using gst::Ref;

/// A cube holds only finite numbers. A picture of ours shows the unknown as magenta, or in gray as one flat tone.
bool shows_no_unknown(const Frame& frame) {
  const auto& format = frame.format;
  if (format.media != Media::video) return Eigen::ArrayXf::Map(frame.cube().data, frame.cube().size()).isFinite().all();
  const auto& layout = layout_of(format.pixels);
  const std::ptrdiff_t bytes = std::ptrdiff_t{layout.samples} * layout.sample_bytes;
  // Too few pixels may well be alike.
  bool varies = std::min(format.width, format.height) < 16;
  int magenta = 0;
  for (int y = 0; y < format.height; ++y) {
    for (const auto* pixel = frame.row(y); pixel < frame.row(y) + format.width * bytes; pixel += bytes) {
      varies = varies || !std::equal(pixel, pixel + bytes, frame.row(0));
      magenta +=
          layout.samples > 1 && pixel[layout.rgb[0]] == 255 && pixel[layout.rgb[1]] == 0 && pixel[layout.rgb[2]] == 255;
    }
  }
  constexpr int in_a_legends_key = 13 * 13;
  return varies && magenta <= in_a_legends_key;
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
      expect(too_small ? trial.refused : output && shows_no_unknown(*output),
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
      // Those two show no numbers, but curves or an inference.
      if (std::isnan(fill) && !subject.is_sink() && subject.element != "stokesviz view=spectrum" &&
          subject.name() != "tsmpn")
        expect(!shows_no_unknown(output), subject.element + " made numbers of nothing");
      auto spotted = input_for(subject.input, 37, 34);
      if (spotted.format.media != Media::video) spotted.cube().row(1, 9)[9] = static_cast<float>(fill);
      trial.result(spotted);
      expect(shows_no_unknown(trial.result(plain)), cat(subject.element, " after ", fill));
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

SPI_TEST(every_element_gives_one_result_on_any_number_of_threads) {
  for (const auto& subject : filters()) {
    if (subject.name() == "dipsp" || subject.name() == "despeckle" || subject.name() == "tsmpn")
      continue;  // LibTorch's sums differ
    const auto frame = input_for(subject.input, 150, 301);
    const auto usual = Trial(subject).result(frame);
    for (const char* threads : {"1", "32"}) {
      Trial trial(subject);
      trial.harness.set(subject.name().c_str(), "n-threads", threads);
      expect(identical(trial.result(frame), usual), cat(subject.element, " on ", threads));
    }
  }
}

SPI_TEST(every_element_forgets_its_frames_at_a_flush) {
  for (const auto& subject : filters()) {
    auto earlier = input_for(subject.input, 64, 64);
    if (subject.input == Input::readings) {
      // From plates that are off, which are then found.
      earlier = readings_of(bench::make_scene({.side = 64, .bands = 48}), bench::plates_text(two_plates, 0.02), 0.01,
                            bench::plates_text(two_plates, 0, false));
    }
    StoredFrame later(earlier.format);
    copy_frame(earlier, later);
    if (subject.input == Input::readings)
      copy_frame(
          readings_of(bench::make_scene({.side = 64, .bands = 48, .degree = 0}), earlier.format.instrument, 0.01),
          later);
    if (subject.input == Input::stokes) Eigen::ArrayXf::Map(later.cube().data, later.cube().size()) *= 0.3F;
    Trial trial(subject);
    trial.result(earlier);
    trial.harness.flush();
    const auto flushed = trial.result(later);
    const auto fresh = Trial(subject).result(later);
    expect(identical(flushed, fresh) && flushed.format == fresh.format, subject.element);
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
    expect(shows_no_unknown(trial.result(frame)), subject.element);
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

}  // namespace
}  // namespace spi::test
