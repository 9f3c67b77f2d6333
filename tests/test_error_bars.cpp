#include "common/attachments.hpp"
#include "io/table.hpp"
#include "numeric/statistics.hpp"
#include "surfaces.hpp"

namespace spi::test {
namespace {

const std::string reconstructed = "cubesrc location=scene.hdr ! stokesdemod";

void write_scene() {
  write_frame(
      "scene.hdr",
      photograph_chart({sheet_over(1, some_state(1)), sheet_over(2, {}), sheet_over(3, some_state(3))}, 14).readings,
      false);
}

/// A state of S1 = `degree` × S0 in three bands, whose error is noise by `noise_share` of its variance.
StoredFrame with_errors(double degree, float error, float noise_share) {
  auto cube = cube_of(20, 20, 4, 3, [&](int plane, int, int) { return plane < 3 ? 1 : plane < 6 ? degree : 0; });
  auto errors = std::make_shared<StoredErrorBars>(3, 20, 20);
  std::fill_n(errors->planes.data, 3 * 400, error);
  std::fill_n(errors->planes.plane(errors->noise_share_plane()), 400, noise_share);
  std::fill_n(errors->planes.plane(errors->noise_area_plane()), 400, 4);
  cube.errors = errors;
  cube.format.error_bars = true;
  return cube;
}

SPI_TEST(error_bars_survive_queues_tees_filters_and_files) {
  write_scene();
  const auto errors_behind = [](const std::string& chain) {
    return std::move(run(chain + " ! stokesmap quantity=error").frames.at(0));
  };
  const auto direct = errors_behind(reconstructed);
  EXPECT(direct.format.quantity == "error" && direct.cube().data[0] > 0);
  EXPECT(
      identical(direct, errors_behind(reconstructed + " ! tee name=t t. ! queue ! fakesink t. ! queue ! stokesprobe")));
  for (const std::string name : {"a.hdr", "b.tif", "c.npy"}) {
    run(cat(reconstructed, " ! cubesink location=", name));
    EXPECT(identical(direct, errors_behind("cubesrc location=" + name)));
  }
  EXPECT(identical(direct, errors_behind("cubesrc location=a.img")));
}

SPI_TEST(error_bars_that_are_lost_are_missed_and_never_invented) {
  write_scene();
  expect_refusal(reconstructed + " ! gdppay ! gdpdepay ! stokesmap quantity=error", "has lost its error bars");
  run(reconstructed + " ! cubesink location=a.hdr");
  const auto replaced = cube_of(3, 3, 4, 2, [](int, int, int) { return 1; });
  std::filesystem::copy_file("a.hdr.errors", "kept");
  std::filesystem::remove("a.hdr.errors");
  const auto probed = run("cubesrc location=a.hdr ! stokesprobe");
  expect_in(probed.warnings, "has lost its error bars");
  expect_in(probed.messages.at(0), "nan");
  std::filesystem::rename("kept", "a.hdr.errors");
  write_frame("a.hdr", replaced, true);
  EXPECT(!std::filesystem::exists("a.hdr.errors"));
  expect_refusal("cubesrc location=a.hdr ! stokesviz view=error", "has no error bars");
}

SPI_TEST(a_regions_error_shrinks_only_by_the_part_that_averages_out) {
  for (const auto& [share, side, expected] :
       {std::tuple(0.0F, 20, 0.1), std::tuple(1.0F, 20, 0.01), std::tuple(1.0F, 1, 0.1),
        std::tuple(0.64F, 20, std::hypot(0.06, 0.008))}) {
    Harness(cat("stokesprobe overwrite=true location=curves.csv regions=0,0,", side, ",", side))
        .process(with_errors(0.5, 0.1F, share));
    const auto table = read_table("curves.csv");
    const auto column = [&](const char* name) {
      return table.columns.at(std::ranges::find(table.names, name) - table.names.begin()).at(0);
    };
    EXPECT_NEAR(column("error"), expected, 1e-5);
    EXPECT_NEAR(column("dolp_error"), expected / std::sqrt(2), 1e-5);
    EXPECT_NEAR(column("aolp_error"), expected / std::sqrt(2) * 180 / std::numbers::pi, 1e-3);
  }
}

SPI_TEST(pictures_fade_what_is_within_its_error) {
  for (const std::string view : {"dolp", "aolp", "s1"}) {
    const auto drawn = [&](const std::string& more, double degree, float error) {
      return Harness(cat("stokesviz legend=false view=", view, more)).process(with_errors(degree, error, 0));
    };
    EXPECT(identical(drawn("", 0.3, 0.1F), drawn(" tone-down=false", 0.3, 0.8F)));
    EXPECT(identical(drawn("", 0.3, 0.8F), drawn("", 0, 0.1F)));
    EXPECT(!identical(drawn("", 0.3, 0.8F), drawn("", 0.3, 0.1F)));
  }
}

SPI_TEST(a_deferred_cube_gives_the_same_picture_and_the_same_planes_to_whoever_maps_it) {
  write_scene();
  const auto written = std::move(run(reconstructed).frames.at(0));
  const auto expected = Harness("stokesviz view=dolp legend=false").process(written);
  const auto outcome = run(reconstructed + " ! queue ! stokesviz view=dolp legend=false");
  const auto& picture = outcome.frames.at(0);
  for (int y = 0; y < picture.format.height; ++y) {
    for (int byte = 0; byte < 4 * picture.format.width; ++byte)
      EXPECT_NEAR(picture.row(y)[byte], expected.row(y)[byte], 3);
  }

  Harness harness("stokesdemod");
  gst_harness_add_propose_allocation_meta(harness.harness, gst::deferred_cube_api(), nullptr);
  harness.push(read_as_cube("scene.hdr"));
  const gst::Ref<GstBuffer> buffer(gst_harness_pull(harness.harness));
  EXPECT(gst::deferred_cube_of(buffer.get()));
  const gst::Ref<GstBuffer> part(gst_buffer_copy_region(buffer.get(), GST_BUFFER_COPY_ALL, 40, 4));
  EXPECT(gst_buffer_memcmp(part.get(), 0, written.cube().data + 10, 4) == 0);
  EXPECT(identical(frame_in(buffer.get(), harness.harness->sinkpad), written));
}

}  // namespace
}  // namespace spi::test
