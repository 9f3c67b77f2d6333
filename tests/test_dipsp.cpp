#include <future>

#include "common/handles.hpp"
#include "rigs.hpp"

namespace spi::test {
namespace {

using bench::make_scene;

double field(const std::string& message, const std::string& name) {
  const auto at = message.find(')', message.find(name + "=(")) + 1;
  return parse_number(message.substr(at, message.find_first_of(",;", at) - at)).value();
}

SPI_TEST(the_network_improves_on_its_start_and_stays_physical) {
  const auto scene = make_scene({.side = 160, .degree = 1});
  const auto readings = readings_of(scene, dual, 0.1);
  const auto result = Harness("dipsp max-iterations=250").process(readings);
  const double start = rms_difference(Harness("dipsp max-iterations=0").process(readings), scene);
  EXPECT(start < rms_difference(Harness("stokesdemod").process(readings), scene));
  EXPECT_NEAR(rms_difference(result, scene) / start, 0.5, 0.485);
  const Eigen::Map<const Weights> stokes(result.cube().data, 4, result.cube().size() / 4);
  EXPECT((stokes.bottomRows(3).colwise().norm().array() <= stokes.row(0).array()).all());
}

SPI_TEST(no_variant_is_worse_than_the_live_method) {
  const auto scene = make_scene({.side = 50, .bands = 60});
  const auto readings = readings_of(scene, dual, 0.1);
  const double live = rms_difference(Harness("stokesdemod").process(readings), scene);
  for (const char* variant : {"network=deep-decoder", "prior=none", "basis=legendre-dct", "schedule=per-band",
                              "stop=paper", "precision=float32", "schedule=per-band prior=none stop=paper"}) {
    expect_near(rms_difference(Harness(cat("dipsp max-iterations=100 ", variant)).process(readings), scene) / live, 0.5,
                0.51, variant);
  }
}

SPI_TEST(a_scene_of_many_spectra_starts_no_worse_than_the_live_method_at_any_noise) {
  for (const double noise : {0.003, 0.01, 0.03}) {
    const auto error_of = [&](const char* element) {
      const auto chain =
          run(cat("spisrc num-buffers=1 truth-location=t.hdr overwrite=true noise=", noise, " ! remap ! ", element));
      return rms_difference(chain.frames.at(0), read_as_cube("t.hdr"));
    };
    expect(error_of("dipsp max-iterations=0") <= 1.01 * error_of("stokesdemod"), cat("at a noise of ", noise));
  }
}

SPI_TEST(one_seed_gives_one_result) {
  const auto readings = readings_of(make_scene({.side = 64}), dual, 0.1);
  const auto with_seed = [&](int seed) {
    return Harness(cat("dipsp device=cpu stop=paper stop-psnr=0 max-iterations=30 seed=", seed)).process(readings);
  };
  EXPECT(identical(with_seed(3), with_seed(3)) && !identical(with_seed(3), with_seed(4)));
}

SPI_TEST(each_way_of_stopping_is_reported) {
  const auto readings = readings_of(make_scene({.side = 48}), dual, 0.05, bench::plates_text(two_plates, 0, false));
  for (const auto& [options, reason] :
       {std::pair("", "holdout"), std::pair("max-iterations=7", "max-iterations"),
        std::pair("max-seconds=0.001", "max-seconds"), std::pair("stop=paper stop-ssim=1 stop-psnr=9", "paper")}) {
    Harness harness(cat("dipsp ", options));
    harness.process(readings);
    const auto message = harness.said();
    expect_in(message, cat("stop-reason=(string)", reason));
    EXPECT_NEAR(field(message, "residual"), 1, 0.05);
  }
}

SPI_TEST(later_frames_start_warm_and_a_cut_leaves_no_ghost) {
  Harness harness("dipsp max-iterations=240");
  const auto first = readings_of(make_scene({.side = 96}), dual, 0.1);
  harness.process(first);
  const double cold = field(harness.said(), "iterations");
  harness.process(first);
  EXPECT(field(harness.said(), "iterations") <= cold / 5);
  const auto other = make_scene({.side = 96, .cycles = 0.5, .degree = 0.3, .seed = 9});
  const auto after_cut = readings_of(other, dual, 0.1);
  EXPECT(rms_difference(harness.process(after_cut), other) <
         rms_difference(Harness("stokesdemod").process(after_cut), other));
}

SPI_TEST(tiles_leave_no_seam) {
  const auto scene = make_scene({.side = 240, .bands = 50});
  const auto result = Harness("dipsp max-iterations=150").process(readings_of(scene, dual, 0.1));
  const auto error_in = [&](int first, int last) {
    const auto columns = [&](const Frame& frame) {
      return Eigen::Map<const Weights>(frame.cube().data, 50L * 240, 240).middleCols(first, last - first + 1);
    };
    return std::sqrt((columns(result) - columns(scene)).squaredNorm() / static_cast<float>(last - first + 1));
  };
  EXPECT_NEAR(error_in(119, 120) / error_in(100, 139), 1, 0.12);
}

SPI_TEST(a_flush_stops_an_endless_fit_and_closes_its_progress) {
  Harness harness("dipsp stop=paper stop-psnr=0 max-iterations=1000000");
  const auto readings = readings_of(make_scene({.side = 48}), dual, 0.05);
  auto pushing = std::async(std::launch::async, [&] { return harness.push(readings); });
  const gst::Ref<GstBus> bus(gst_element_get_bus(harness.harness->element));
  const auto next_progress = [&] {
    g_autoptr(GstMessage) message = gst_bus_timed_pop_filtered(bus.get(), GST_CLOCK_TIME_NONE, GST_MESSAGE_PROGRESS);
    GstProgressType type{};
    gst_message_parse_progress(message, &type, nullptr, nullptr);
    return type;
  };
  EXPECT(next_progress() == GST_PROGRESS_TYPE_START);
  EXPECT(next_progress() == GST_PROGRESS_TYPE_CONTINUE);
  gst_harness_push_event(harness.harness, gst_event_new_flush_start());
  EXPECT(pushing.get() == GST_FLOW_FLUSHING);
  auto last = next_progress();
  while (last == GST_PROGRESS_TYPE_CONTINUE) last = next_progress();
  EXPECT(last == GST_PROGRESS_TYPE_CANCELED);
}

}  // namespace
}  // namespace spi::test
