#include "demod/methods/nearest.hpp"
#include "process.hpp"
#include "rigs.hpp"

namespace spi::test {
namespace {

using bench::make_scene;
using bench::plates_text;

StoredFrame uniform_scene(int width, int height, const std::vector<double>& nm, const Stokes& state) {
  const int bands = static_cast<int>(nm.size());
  auto scene = cube_of(width, height, 4, bands,
                       [&](int plane, int, int) { return state[plane / bands] * (0.2 + nm[plane % bands] / 2000); });
  scene.format.wavelengths = nm;
  return scene;
}

std::vector<double> evenly(int count) {
  const Vector nm = Vector::LinSpaced(count, 400, 850);
  return {nm.begin(), nm.end()};
}

SPI_TEST(the_live_method_beats_its_rivals_and_they_beat_fourier) {
  const auto scene = make_scene({.side = 64, .cycles = 0.3});
  const auto readings = readings_of(scene, dual, 0.05);
  const auto error_of = [&](const char* method) {
    return rms_difference(Harness(cat("stokesdemod method=", method)).process(readings), scene);
  };
  const double live = error_of("live");
  EXPECT_NEAR(live, 0, 0.012);
  EXPECT_NEAR(error_of("fourier"), 0, 0.05);
  for (const char* rival : {"twist-tv", "twist-sp"})
    EXPECT(live < error_of(rival) && error_of(rival) < error_of("fourier"));
}

SPI_TEST(any_size_band_count_spacing_and_order_will_do) {
  std::vector<double> shuffled(90);
  for (int band = 0; band < 90; ++band) shuffled[band] = 1 / (1 / 850.0 + band * 37 % 90 * 1.4e-5);
  for (const auto& nm : {evenly(48), shuffled, evenly(1500)}) {
    for (const auto& [width, height] :
         {std::pair(1, 1), std::pair(3, 2), std::pair(1, 40), std::pair(701, 1), std::pair(37, 21)}) {
      const auto scene = uniform_scene(width, height, nm, {1, 0.4, -0.3, 0.5});
      expect_near(rms_difference(Harness("stokesdemod").process(readings_of(scene, dual, 0.002)), scene), 0, 0.008,
                  cat(width, "x", height, "x", nm.size()));
    }
  }
}

SPI_TEST(the_nearest_center_is_found_whatever_the_guess) {
  for (const auto& [dimensions, center_count, count] : {std::array{1, 1, 5}, {3, 7, 16}, {4, 130, 201}, {29, 50, 77}}) {
    Weights centers = Weights::Random(center_count, dimensions);
    centers.rowwise().normalize();
    centers.row(0) *= 0.8F;  // the rest of it lies outside the subspace
    std::vector<Label> guesses(count);
    Weights points = 0.2F * Weights::Random(dimensions, count);
    for (int point = 0; point < count; ++point) {
      points.col(point) += centers.row(point / 20 % center_count).transpose();
      guesses[point] = (point / 20 + point / 70) % center_count;
    }
    const Weights cosines = centers.lazyProduct(Weights(points.colwise().normalized()));
    for (const Label* guess : std::array<const Label*, 2>{nullptr, guesses.data()}) {
      std::vector<Label> labels(count);
      std::vector<float> sines(count);
      std::vector<float> lengths(count);
      CenterSearch(centers).find({points.data(), count}, -9, count, guess,
                                 {labels.data(), sines.data(), lengths.data()});
      for (int point = 0; point < count; ++point) {
        const float best = cosines.col(point).maxCoeff();
        EXPECT_NEAR(cosines(labels[point], point), best, 1e-5);
        EXPECT_NEAR(sines[point], 1 - best * best, 1e-5);
        EXPECT_NEAR(lengths[point], points.col(point).squaredNorm(), 1e-4);
      }
    }
  }
}

SPI_TEST(results_scale_with_the_readings_unit) {
  const auto scene = make_scene({.side = 48});
  const double usual = rms_difference(Harness("stokesdemod").process(readings_of(scene, dual, 0.02)), scene);
  for (const float unit : {1e-20F, 65535.0F, 1e20F}) {
    auto readings = readings_of(scene, dual, 0.02);
    for (auto& value : std::span(readings.cube().data, readings.cube().size())) value *= unit;
    auto result = Harness("stokesdemod").process(readings);
    for (auto& value : std::span(result.cube().data, result.cube().size())) value /= unit;
    EXPECT_NEAR(rms_difference(result, scene), usual, 1e-4);
  }
}

SPI_TEST(dead_pixels_and_bands_stay_where_they_are_in_every_method) {
  auto readings = readings_of(make_scene({.side = 40}), dual, 0.02);
  readings.cube().row(3, 5)[5] = not_a_number;
  readings.cube().row(9, 39)[0] = INFINITY;
  std::fill_n(readings.cube().plane(50), 1600, not_a_number);
  auto elements = reconstructors();
  for (const char* method : {"fourier", "twist-tv", "twist-sp"}) elements.push_back(cat("stokesdemod method=", method));
  for (const auto& element : elements) {
    const auto result = Harness(element).process(readings);
    for (int at = 0; at < result.cube().size(); ++at) {
      if (std::isnan(result.cube().data[at]) != (at % 1600 == 205 || at % 1600 == 39 * 40 || at / 1600 % 100 == 50))
        expect(false, cat(element, " at ", at));
    }
  }
}

SPI_TEST(black_and_unknown_frames_pass_and_leave_no_trace) {
  const auto scene = make_scene({.side = 40});
  for (const auto& element : reconstructors()) {
    Harness harness(element);
    for (const float fill : {0.0F, not_a_number, 1.0F}) {
      auto readings = readings_of(scene, dual, 0, plates_text(two_plates, 0, false));
      std::fill_n(readings.cube().data, readings.cube().size(), fill);
      const float s0 = harness.process(readings).cube().plane(40)[77];
      if (std::isnan(fill)) {
        EXPECT(std::isnan(s0));
      } else {
        EXPECT_NEAR(s0, 2 * fill, 0.01);
      }
    }
    EXPECT_NEAR(
        rms_difference(harness.process(readings_of(scene, dual, 0.02, plates_text(two_plates, 0, false))), scene), 0,
        0.01);
  }
}

SPI_TEST(a_scene_cut_gives_what_a_fresh_start_would) {
  Harness running("stokesdemod");
  running.process(readings_of(make_scene({.side = 48, .degree = 0}), dual, 0.03));
  const auto next = readings_of(make_scene({.side = 48, .cycles = 1, .seed = 2}), dual, 0.03);
  EXPECT(identical(running.process(next), Harness("stokesdemod").process(next)));
}

SPI_TEST(one_retarder_assumes_least_polarization_within_what_is_physical) {
  const auto found = [](const Stokes& state) {
    const auto result =
        Harness("stokesdemod").process(readings_of(uniform_scene(1, 1, evenly(100), state), plates_text(one_plate), 0));
    EXPECT(result.format.has_note("assumed least-polarized") && result.format.unseen.size() == 1);
    const Eigen::Vector4d mean = Eigen::Map<const Weights>(result.cube().data, 4, 100).rowwise().mean().cast<double>();
    return Eigen::Vector4d(mean / 0.5125);
  };
  EXPECT_NEAR((found({1, 0.5, 0.1, 0.2}) - Eigen::Vector4d(1.3, 0.2, -0.2, 0.2)).norm(), 0, 0.01);
  // Here S1 + S2 = 0 would need a degree of polarization above 1.
  const auto limited = found({1, -0.6, 0, 0.78});
  EXPECT_NEAR(limited.tail(3).norm() / limited[0], 1, 0.005);
  EXPECT_NEAR(limited[0] + (limited[1] + limited[2]) / 2, 0.7, 0.005);
}

SPI_TEST(cubes_that_cannot_be_demodulated_are_refused) {
  const auto complaint = [](const Frame& cube) {
    Harness harness("stokesdemod");
    EXPECT(harness.push(cube) == GST_FLOW_ERROR);
    return harness.said();
  };
  expect_in(complaint(readings_of(uniform_scene(2, 2, evenly(5), {1}), dual, 0)), "too few bands");
  auto cube = readings_of(uniform_scene(2, 2, evenly(50), {1}), plates_text({{3, 0}, {6, 45}}), 0);
  cube.format.fwhm.assign(50, 60);
  expect_in(complaint(cube), "too wide");
  cube.format.instrument = "";
  expect_in(complaint(cube), "no instrument");
  cube.format.wavelengths.clear();
  expect_in(complaint(cube), "wavelengths=");
}

SPI_TEST(the_simulated_chain_finds_its_own_truth) {
  write_lenslet_rig();
  const auto chain =
      run("spisrc instrument=rig.toml num-buffers=2 noise=0.003 truth-location=truth-%d.hdr ! remap ! stokesdemod");
  const auto truth = read_as_cube("truth-1.hdr");
  EXPECT(truth.format.provenance.simulated && chain.frames.at(1).format.provenance.simulated);
  EXPECT_NEAR(rms_difference(chain.frames[1], truth), 0, 0.02);
}

SPI_TEST(plates_that_are_off_are_found_held_and_written) {
  const auto scene = make_scene({.side = 96});
  for (const auto& plates : {one_plate, two_plates}) {
    for (const double error : {-0.028, 0.013}) {
      const auto actual = plates_text(plates, error);
      Harness harness("stokesdemod calibration-location=found.toml overwrite=true");
      const auto dark = harness.process(
          readings_of(make_scene({.side = 96, .degree = 0}), actual, 0.03, plates_text(plates, 0, false)));
      EXPECT(dark.format.has_note("uncalibrated") &&
             load_instrument("", dark.format.instrument).modulator->retarders[0].thickness_mm == plates[0][0]);
      const auto result = harness.process(readings_of(scene, actual, 0.03, plates_text(plates, 0, false)));
      expect(result.format.has_note("self-calibrated") && !result.format.has_note("uncalibrated"), harness.said());
      const auto found = load_instrument("found.toml").modulator->retarders[0];
      EXPECT_NEAR(found.thickness_mm, plates[0][0] * (1 + error), 5e-4);
      EXPECT(found.tolerance_mm == 0);
    }
  }
}

SPI_TEST(polarization_that_turns_a_little_does_not_pass_for_a_plate_error) {
  const auto scene = make_scene({.side = 96, .cycles = 0.25});
  const auto error_with = [&](bool exact) {
    return rms_difference(
        Harness("stokesdemod").process(readings_of(scene, dual, 0.03, plates_text(two_plates, 0, exact))), scene);
  };
  EXPECT_NEAR(error_with(false), error_with(true), 0.002);
}

SPI_TEST(a_live_stream_does_not_wait_for_the_search) {
  const auto readings = readings_of(make_scene({.side = 64}), dual, 0.03, plates_text(two_plates, 0.02, false));
  Harness harness("stokesdemod");
  gst_harness_set_live(harness.harness, TRUE);
  EXPECT(harness.process(readings).format.has_note("uncalibrated"));
  wait_until([&] { return harness.process(readings).format.has_note("self-calibrated"); }, "the search");
}

SPI_TEST(a_wrong_instrument_and_a_lamps_lines_are_marked) {
  const auto scene = make_scene({.side = 64});
  Harness harness("stokesdemod");
  EXPECT(harness.process(readings_of(scene, dual, 0.02)).format.notes == scene.format.notes);
  EXPECT(harness.process(readings_of(scene, plates_text({{0.5, 0}, {1, 45}}), 0.02, dual)).format.has_note("poor-fit"));
  expect_in(harness.said(), "wrong instrument");
  const auto lamp = make_scene({.side = 64, .degree = 0, .lamp = Lamp::fluorescent});
  const auto result = harness.process(readings_of(lamp, dual, 0.02));
  EXPECT(result.format.has_note("spectral-lines") && !result.format.has_note("poor-fit"));
  EXPECT(rms_difference(result, lamp) <
         rms_difference(Harness("stokesdemod method=fourier").process(readings_of(lamp, dual, 0.02)), lamp));
}

SPI_TEST(measured_rows_are_interpolated_across_the_field) {
  // The plates grow by 0.4% from left to right, which turns the fastest fringe by 20°.
  const auto plates_at = [](int x) { return plates_text(two_plates, 0.004 * (x / 63.0 - 0.5)); };
  const Vector nm = Vector::LinSpaced(226, 400, 850);
  std::string table = "x,y,wavelength (nm),m0,m1,m2,m3\n";
  for (const int x : {0, 32, 63}) {
    const auto plates = model::plates_in(plates_at(x));
    for (int line = 0; line < 2 * nm.size(); ++line)
      table += cat(x, ",", line % 2 * 63, ",", nm[line / 2], ",", join(model::modulator_row(plates, nm[line / 2]), ","),
                   "\n");
  }
  write_file("rows.csv", table, false);
  write_file("rows.toml", "[modulator]\nrows = \"rows.csv\"", false);
  const auto scene = make_scene({.side = 64});
  auto readings = readings_of(scene, dual, 0);
  for (int x = 0; x < 64; ++x) {
    const auto local = readings_of(scene, plates_at(x), 0.01);
    for (int at = x; at < readings.cube().size(); at += 64) readings.cube().data[at] = local.cube().data[at];
  }
  const double measured = rms_difference(Harness("stokesdemod instrument=rows.toml").process(readings), scene);
  EXPECT(measured < 1.3 * rms_difference(Harness("stokesdemod").process(readings_of(scene, dual, 0.01)), scene));
  EXPECT(measured < rms_difference(Harness("stokesdemod").process(readings), scene) / 1.3);
}

}  // namespace
}  // namespace spi::test
