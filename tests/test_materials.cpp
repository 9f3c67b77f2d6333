#include "numeric/statistics.hpp"
#include "process.hpp"
#include "surfaces.hpp"

namespace spi::test {
namespace {

/// Matte, glossy and behind sheets, in turn.
std::vector<Surface> mixed_surfaces(int count) {
  std::vector<Surface> surfaces;
  for (int paint = 0; paint < count; ++paint) {
    const auto state = some_state(paint);
    const auto glossy = [=](double nm) {
      return model::Row{reflectance(paint, nm) + 0.08, 0.08 * state[0], 0.08 * state[1], 0};
    };
    surfaces.push_back(paint % 3 == 1 ? Surface(glossy)
                                      : sheet_over(paint, paint % 3 == 0 ? std::array<double, 3>{} : state));
  }
  return surfaces;
}

double bump(double nm, double center, double width) { return std::exp(-std::pow((nm - center) / width, 2)); }
double filament(double nm) { return std::pow(nm / 800, 4); }
double diode(double nm) { return 0.01 + bump(nm, 448, 13) + 0.6 * bump(nm, 580, 90); }
double tube(double nm) {
  return 0.02 + 0.6 * bump(nm, 436, 3) + 0.3 * bump(nm, 490, 8) + bump(nm, 546, 4) + 0.9 * bump(nm, 612, 4) +
         0.08 * bump(nm, 590, 120);
}

/// Polarized light behind a film with its axis at 0°.
Surface tape(int paint, double retardation_nm) {
  return [=](double nm) {
    const double phase = 2 * std::numbers::pi * retardation_nm / nm;
    return sheet_over(paint, {0.2, 0.8 * std::cos(phase), -0.8 * std::sin(phase)})(nm);
  };
}

SPI_TEST(rough_paints_come_out_right_and_within_their_errors_under_any_lamp) {
  for (const auto& [name, lamp, limit] :
       {std::tuple("filament", &filament, 0.09), std::tuple("diode", &diode, 0.1), std::tuple("tube", &tube, 0.2)}) {
    const auto shot = photograph_chart(mixed_surfaces(36), 14, {.lamp = lamp});
    const Misses misses(Harness("stokesdemod").process(shot.readings), shot.truth);
    expect_near(quantile(misses.actual, 0.95), 0, limit, name);
    expect_near(misses.within_two_errors(), 1, 0.08, name);
    expect_near(quantile(misses.stated, 0.5) / quantile(misses.actual, 0.5), 2.4, 1.6, name);
  }
}

SPI_TEST(one_polarizer_under_a_sharp_lamp_is_right_with_or_without_a_white) {
  const Exposure exposure{.lamp = tube};
  auto shot = photograph_chart({sheet_over(3, {0.3, -0.6, 0.4})}, 40, exposure);
  const Misses bare(Harness("stokesdemod").process(shot.readings), shot.truth);
  EXPECT(bare.within_two_errors() > 0.92);
  const auto white = photograph_chart({[](double) { return model::Row{1, 0, 0, 0}; }}, 40, {.lamp = tube, .noise = 0});
  write_frame("white.hdr", white.readings, false);
  write_frame("scene.hdr", shot.readings, false);
  const Misses referenced(run("cubesrc location=scene.hdr white=white.hdr ! stokesdemod").frames.at(0), shot.truth);
  EXPECT_NEAR(quantile(referenced.actual, 0.9), 0, 0.08);
  EXPECT(quantile(referenced.stated, 0.5) < quantile(bare.stated, 0.5));
}

SPI_TEST(small_and_faint_targets_keep_their_polarization) {
  for (const auto& element : reconstructors()) {
    for (const auto& [own_side, degree] : {std::pair(1, 0.6), std::pair(2, 0.3), std::pair(6, 0.06)}) {
      const int side = own_side;
      auto surfaces = mixed_surfaces(3);
      surfaces.push_back(sheet_over(0, {degree, 0, 0}));
      const auto shot = photograph(surfaces, 120, 96, [&](int x, int y) {
        return x >= 17 && x < 17 + side && y >= 30 && y < 30 + side ? 3 : x / 40;
      });
      const auto result = Harness(element).process(shot.readings);
      const auto sum_of = [&](int component) {
        double sum = 0;
        for (int band = 0; band < 56; ++band)
          sum += Eigen::Map<const Weights>(result.cube().plane(56 * component + band), 96, 120)
                     .block(30, 17, side, side)
                     .sum();
        return sum;
      };
      expect_near(sum_of(1) / sum_of(0) / degree, 1, 0.15, cat(element, ", side ", side));
    }
  }
}

SPI_TEST(wild_pixels_spoil_only_themselves) {
  auto shot = photograph_chart(mixed_surfaces(12), 16);
  const auto clean = quantile(Misses(Harness("stokesdemod").process(shot.readings), shot.truth).actual, 0.9);
  const auto cube = shot.readings.cube();
  for (int wild = 0; wild < 12; ++wild)
    cube.row(4 * wild + 1, 2 * wild + 3)[7 * wild + 5] = std::pow(10.0F, static_cast<float>(wild % 6));
  for (int band = 0; band < cube.count; ++band) {
    cube.row(band, 9)[9] = -9999;
    cube.row(band, 20)[50] = 65535;
    cube.row(band, 28)[70] = band % 9 < 4 ? 0.05F : 0.4F;  // as parallax leaves it
  }
  const auto result = Harness("stokesdemod").process(shot.readings);
  const Misses misses(result, shot.truth);
  EXPECT_NEAR(quantile(misses.actual, 0.9) / clean, 1, 0.3);
  EXPECT(std::isnan(result.cube().row(0, 9)[9]) && std::isfinite(result.cube().row(0, 9)[10]));
  EXPECT(misses.stated[28 * 96 + 70] > 5 * quantile(misses.stated, 0.5));
}

SPI_TEST(results_are_physical_however_dark_and_noisy) {
  const std::vector<Surface> surfaces{sheet_over(1, {1, 0, 0}), sheet_over(2, {0, 0, -1}), [](double nm) {
                                        return model::Row{0.02 * bump(nm, 500, 40), 0, 0, 0};
                                      }};
  const auto shot = photograph_chart(surfaces, 36, {.lamp = filament, .noise = 0.2});
  for (const auto& element : reconstructors()) {
    const auto result = Harness(element).process(shot.readings);
    const Eigen::Map<const Weights> stokes(result.cube().data, 4, result.cube().size() / 4);
    EXPECT((stokes.bottomRows(3).colwise().norm().array() <= stokes.row(0).array()).all());
    for (int band = 0; band < 56; ++band) EXPECT(result.cube().row(band, 18)[18] > 0);
  }
}

SPI_TEST(an_angle_that_turns_smoothly_across_the_picture_has_no_terraces) {
  constexpr int width = 360;
  std::vector<Surface> surfaces;
  surfaces.reserve(width);
  for (int x = 0; x < width; ++x)
    surfaces.push_back(sheet_over(5, {0.6 * std::cos(x / 120.0), 0.6 * std::sin(x / 120.0), 0}));
  const auto shot = photograph(surfaces, width, 48, [](int x, int) { return x; });
  for (const auto& element : reconstructors()) {
    const auto result = Harness(element == "stokesdemod" ? element : "dipsp").process(shot.readings);
    const auto angle_at = [&](int x) {
      const auto column = [&](int plane) {
        return Eigen::Map<const Weights>(result.cube().plane(plane), 48, width).col(x).sum();
      };
      return std::atan2(column(2 * 56 + 25), column(56 + 25));
    };
    for (int x = 4; x < width - 8; ++x)
      expect_near(angle_at(x + 3) - angle_at(x), 3 / 120.0, element == "stokesdemod" ? 0.02 : 0.03,
                  cat(element, " at ", x));
  }
}

SPI_TEST(errors_grow_where_the_polarization_turns_faster_than_the_plates_follow) {
  float slower = 0;
  for (const double retardation_nm : {0, 600, 1200, 2000}) {
    auto surfaces = mixed_surfaces(9);
    for (int paint = 20; paint < 23; ++paint) surfaces.push_back(tape(paint, retardation_nm));
    const auto shot = photograph_chart(surfaces, 14);
    Misses misses(Harness("stokesdemod").process(shot.readings), shot.truth);
    for (auto* values : {&misses.actual, &misses.stated}) {
      std::erase_if(*values, [&](const float& value) {
        const auto pixel = (&value - values->data()) % shot.truth.cube().area();
        return pixel < 14L * 84 || pixel % 84 < 42;
      });
    }
    expect(misses.within_two_errors() > 0.85, cat(retardation_nm, " nm: ", misses.within_two_errors()));
    EXPECT(quantile(misses.stated, 0.5) > std::exchange(slower, quantile(misses.stated, 0.5)));
  }
}

// The mean of such a state over the bands is near 0, as a matte surface's is. Toward the red it turns too fast for the
// fringes, so only what the nine zones have in common can tell it there.
SPI_TEST(states_that_swing_along_the_spectrum_teach_each_other) {
  const auto scene = bench::make_scene({.side = 144, .cycles = 1});
  const auto readings = readings_of(scene, bench::plates_text({{0.45, 0}, {0.9, 45}}), 0.01);
  const Misses misses(Harness("stokesdemod").process(readings), scene);
  EXPECT_NEAR(quantile(misses.actual, 0.9), 0, 0.06);
  EXPECT_NEAR(misses.within_two_errors(), 1, 0.08);
}

// A spectrum's bands err together, so it takes many spectra to judge their error bars.
SPI_TEST(one_spectrum_has_error_bars_and_shows_a_wrong_plate) {
  constexpr int paints = 30;
  double covered = 0;
  for (int paint = 0; paint < paints; ++paint) {
    const std::vector surface{sheet_over(paint, some_state(paint))};
    const auto right = photograph_chart(surface, 1, {.noise = 0.003});
    const auto result = Harness("stokesdemod").process(right.readings);
    expect(!result.format.has_note("poor-fit"), cat("paint ", paint));
    covered += Misses(result, right.truth).within_two_errors() / paints;
    if (paint >= 6) continue;
    const auto wrong = photograph_chart(
        surface, 1, {.actual = bench::plates_text({{0.3, 0}, {0.648, 45}}), .told = dual, .noise = 0.003});
    const auto misled = Harness("stokesdemod").process(wrong.readings);
    expect(misled.format.has_note("poor-fit") && Misses(misled, wrong.truth).within_two_errors() > 0.8,
           cat("wrong plate, paint ", paint));
  }
  EXPECT_NEAR(covered, 1, 0.15);
}

SPI_TEST(a_live_stream_follows_a_cut_and_meanwhile_stays_within_its_errors) {
  const auto first = photograph_chart(mixed_surfaces(12), 16, {.lamp = filament});
  auto others = mixed_surfaces(48);
  others.erase(others.begin(), others.end() - 12);
  const auto second = photograph_chart(others, 16, {.lamp = diode});
  Harness harness("stokesdemod");
  gst_harness_set_live(harness.harness, TRUE);
  harness.process(first.readings);
  EXPECT(Misses(harness.process(second.readings), second.truth).within_two_errors() > 0.85);
  const float fresh = quantile(Misses(Harness("stokesdemod").process(second.readings), second.truth).actual, 0.9);
  wait_until([&] { return quantile(Misses(harness.process(second.readings), second.truth).actual, 0.9) < 1.2 * fresh; },
             "the new scene");
}

SPI_TEST(what_comes_into_a_later_frame_is_measured_as_well_as_in_a_first) {
  auto surfaces = mixed_surfaces(4);
  surfaces.push_back(sheet_over(30, some_state(30)));
  Harness harness("stokesdemod");
  harness.process(photograph(surfaces, 96, 96, [](int x, int) { return x / 24; }).readings);
  const auto shot =
      photograph(surfaces, 96, 96, [](int x, int y) { return x / 3 == 12 && y / 3 == 12 ? 4 : x / 24; }, {.seed = 2});
  const Misses misses(harness.process(shot.readings), shot.truth);
  EXPECT_NEAR(misses.actual[20 * 96 * 96 + 37 * 96 + 37], 0, 0.06);
}

SPI_TEST(faint_targets_that_come_one_after_another_are_measured_or_marked) {
  auto surfaces = mixed_surfaces(1);
  for (int target = 0; target < 3; ++target)
    surfaces.push_back(sheet_over(0, {target == 0 ? 0.1 : 0, target == 1 ? 0.1 : 0, target == 2 ? 0.1 : 0}));
  Harness harness("stokesdemod");
  for (int frame = 0; frame < 4; ++frame) {
    const auto shot = photograph(surfaces, 96, 96, [&](int x, int y) { return x / 8 == 4 && y / 8 == 4 ? frame : 0; },
                                 {.seed = frame + 1});
    const Misses misses(harness.process(shot.readings), shot.truth);
    const auto at = 20 * 96 * 96 + 36 * 96 + 36;
    expect(misses.actual[at] < std::max(0.02F, 2 * misses.stated[at]), cat("frame ", frame));
  }
}

}  // namespace
}  // namespace spi::test
