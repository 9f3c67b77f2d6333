#include "numeric/statistics.hpp"
#include "process.hpp"
#include "surfaces.hpp"

namespace spi::test {
namespace {

const std::string uncertain_plates = bench::plates_text(two_plates, 0, false);

/// Six sheets, each over a paint, and all behind a film with its axis at 0°.
std::vector<Surface> six_sheets(int first, double film_nm = 0) {
  std::vector<Surface> surfaces;
  for (int index = first; index < first + 6; ++index) {
    surfaces.emplace_back([=](double nm) {
      const auto [s1, s2, s3] = some_state(index);
      const auto turned = std::complex(s2, s3) * std::polar(1.0, -2 * std::numbers::pi * film_nm / nm);
      return sheet_over(index, {s1, turned.real(), turned.imag()})(nm);
    });
  }
  return surfaces;
}

double thickness_in(const Frame& result, int plate) {
  return load_instrument("", result.format.instrument).modulator->retarders[plate].thickness_mm;
}

SPI_TEST(the_stated_uncertainty_covers_the_true_thickness_over_many_scenes) {
  std::vector<double> sigmas;
  for (int seed = 0; seed < 20; ++seed) {
    const double error = 0.003 * (seed - 9.5);
    Harness harness("stokesdemod");
    const auto result = harness.process(
        photograph_chart(
            six_sheets(6 * seed), 16,
            {.actual = bench::plates_text(two_plates, error), .told = uncertain_plates, .noise = 0.02, .seed = seed})
            .readings);
    const auto said = harness.said();
    const auto list = said.substr(said.find("uncertainty-mm"));
    auto numbers = list.substr(list.find('<') + 1, list.find('>') - list.find('<') - 1);
    for (auto at = numbers.find("(double)"); at != std::string::npos; at = numbers.find("(double)"))
      numbers.erase(at, 8);
    const auto uncertainties = parse_numbers(numbers).value();
    if (!result.format.has_note("self-calibrated")) continue;
    sigmas.push_back(std::abs(thickness_in(result, 0) - 0.3 * (1 + error)) / uncertainties[0]);
    sigmas.push_back(std::abs(thickness_in(result, 1) - 0.6 * (1 - error)) / uncertainties[1]);
  }
  EXPECT(sigmas.size() >= 20);
  EXPECT_NEAR(quantile(sigmas, 0.95), 1.2, 0.9);
}

SPI_TEST(one_state_is_never_a_calibration_and_spoils_no_later_frame) {
  for (const double film_nm : {55, 270}) {
    Harness harness("stokesdemod");
    const auto filmed = photograph_chart({six_sheets(0, film_nm)[1]}, 48, {.told = uncertain_plates});
    const auto first = harness.process(filmed.readings);
    EXPECT(first.format.has_note("uncalibrated") && thickness_in(first, 0) == 0.3);
    const auto plain = photograph_chart({sheet_over(7, {0, 0.8, 0})}, 48, {.told = uncertain_plates});
    EXPECT_NEAR(quantile(Misses(harness.process(plain.readings), plain.truth).actual, 0.5), 0, 0.02);
  }
}

SPI_TEST(a_thickness_that_a_later_scene_contradicts_is_let_go) {
  for (const std::size_t later_states : {1, 6}) {
    Harness harness("stokesdemod");
    const auto misled = harness.process(photograph_chart(six_sheets(0, 70), 20, {.told = uncertain_plates}).readings);
    EXPECT(misled.format.has_note("self-calibrated") && std::abs(thickness_in(misled, 0) - 0.3) > 0.005);
    auto sheets = six_sheets(6);
    sheets[0] = [](double) { return model::Row{0.5, 0, 0.3, 0.3}; };
    sheets.resize(later_states);
    const auto plain =
        photograph(sheets, 120, 20, [&](int x, int) { return x / 20 % later_states; }, {.told = uncertain_plates});
    const auto result = harness.process(plain.readings);
    EXPECT_NEAR(thickness_in(result, 0), 0.3, 0.001);
    EXPECT(result.format.has_note("self-calibrated") == (later_states > 1));
  }
}

SPI_TEST(states_that_are_shown_one_after_another_calibrate_together) {
  Harness harness("stokesdemod");
  const Exposure exposure{.actual = bench::plates_text(two_plates, 0.02), .told = uncertain_plates};
  std::vector<bool> held;
  for (int turn = 1; turn <= 6; ++turn) {
    const Surface polarizer = [=](double) {
      return model::Row{1, 0.9 * std::cos(0.9 * turn), 0.9 * std::sin(0.9 * turn), 0};
    };
    const auto result = harness.process(photograph_chart({polarizer}, 40, exposure).readings);
    held.push_back(result.format.has_note("self-calibrated"));
    if (held.back()) EXPECT_NEAR(thickness_in(result, 0), 0.306, 0.001);
  }
  EXPECT(!held[0] && !held[1] && held.back());
}

SPI_TEST(plates_that_are_not_yet_known_show_in_the_error_bars) {
  const auto shot = photograph_chart({sheet_over(2, {0.3, 0.6, 0.3})}, 40,
                                     {.actual = bench::plates_text(two_plates, 0.02), .told = uncertain_plates});
  const Misses misses(Harness("stokesdemod").process(shot.readings), shot.truth);
  EXPECT(quantile(misses.actual, 0.5) > 0.1 && misses.within_two_errors() > 0.92);
}

}  // namespace
}  // namespace spi::test
