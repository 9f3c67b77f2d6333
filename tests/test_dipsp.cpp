#include <future>

#include "common/handles.hpp"
#include "numeric/statistics.hpp"
#include "rigs.hpp"
#include "surfaces.hpp"

namespace spi::test {
namespace {

using bench::make_scene;

double field(const std::string& message, const std::string& name) {
  const auto at = message.find(')', message.find(name + "=(")) + 1;
  return parse_number(message.substr(at, message.find_first_of(",;", at) - at)).value();
}

// The two zones' states lie within their errors of each other, so only where a pixel is can tell which it has. After
// one step the network has no preference yet, and the same states are pooled without it.
SPI_TEST(the_network_pools_neighbors_that_share_a_state_and_differ_in_paint) {
  std::vector<Surface> surfaces;
  surfaces.reserve(64);
  for (int paint = 0; paint < 64; ++paint)
    surfaces.push_back(sheet_over(paint, {0.3, paint % 8 < 4 ? 0.4 : 0.3, -0.2}));
  const auto shot = photograph(surfaces, 96, 96, [](int x, int y) { return y / 12 * 8 + x / 12; },
                               {.actual = bench::plates_text({{0.25, 0}, {0.5, 45}}), .noise = 0.08});
  const Misses with_network(Harness("dipsp").process(shot.readings), shot.truth);
  for (const char* without : {"dipsp max-iterations=0", "dipsp max-iterations=1"}) {
    expect_near(quantile(with_network.actual, 0.9) /
                    quantile(Misses(Harness(without).process(shot.readings), shot.truth).actual, 0.9),
                0.4, 0.35, without);
  }
  EXPECT(with_network.within_two_errors() > 0.92);
}

// The polarization is the same everywhere, so the gain is all in S0.
SPI_TEST(colored_texture_comes_out_sharper_than_the_live_method_leaves_it) {
  auto scene = make_scene({.side = 96, .bands = 60, .degree = 0});
  const auto cube = scene.cube();
  for (int band = 0; band < 60; ++band) {
    for (int pixel = 0; pixel < cube.area(); ++pixel) {
      const auto [y, x] = std::div(pixel, 96);
      cube.plane(band)[pixel] =
          static_cast<float>(0.5 + 0.1 * std::sin(0.5 * x + 0.3 * y) + 0.1 * std::sin(0.2 * x - 0.6 * y + band / 20.0));
    }
  }
  const auto readings = readings_of(scene, dual, 0.2);
  EXPECT_NEAR(rms_difference(Harness("dipsp max-iterations=30").process(readings), scene) /
                  rms_difference(Harness("stokesdemod").process(readings), scene),
              0, 0.9);
}

// One band alone tells states apart poorly, so that schedule may lose a little.
SPI_TEST(no_variant_is_worse_than_the_live_method) {
  const auto scene = make_scene({.side = 50, .bands = 60});
  const auto readings = readings_of(scene, dual, 0.1);
  const double live = rms_difference(Harness("stokesdemod").process(readings), scene);
  for (const char* variant : {"network=deep-decoder", "prior=none", "basis=legendre-dct", "schedule=per-band",
                              "stop=paper", "precision=float32", "schedule=per-band prior=none stop=paper"}) {
    expect_near(rms_difference(Harness(cat("dipsp max-iterations=100 ", variant)).process(readings), scene) / live, 0.5,
                std::string_view(variant).starts_with("schedule") ? 0.65 : 0.51, variant);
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
  auto moved = readings_of(make_scene({.side = 96}), dual, 0.1);
  for (int row = 0; row < 96 * moved.cube().count; ++row) {
    float* values = moved.cube().data + std::ptrdiff_t{96} * row;
    std::rotate(values, values + 3, values + 96);
  }
  harness.process(moved);
  EXPECT(field(harness.said(), "iterations") <= cold / 5);
  const auto other = make_scene({.side = 96, .cycles = 0.5, .degree = 0.3, .seed = 9});
  const auto after_cut = readings_of(other, dual, 0.1);
  EXPECT(rms_difference(harness.process(after_cut), other) <
         rms_difference(Harness("stokesdemod").process(after_cut), other));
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
