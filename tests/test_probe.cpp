#include <map>

#include "io/files.hpp"
#include "rigs.hpp"

namespace spi::test {
namespace {

/// The cells of a CSV file without quotes, by row and by the header's names.
std::vector<std::map<std::string, std::string>> read_rows(const Path& path) {
  const auto text = read_text(path);
  const auto lines = lines_of(text);
  const auto names = split(lines.at(0), ",");
  std::vector<std::map<std::string, std::string>> rows(lines.size() - 1);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const auto cells = split(lines[row + 1], ",");
    for (std::size_t column = 0; column < cells.size(); ++column) rows[row][names.at(column)] = cells[column];
  }
  return rows;
}

double number(const std::string& cell) { return parse_number(cell).value(); }

SPI_TEST(regions_are_averaged_as_vectors_over_their_valid_pixels) {
  // Columns alternate between 175° and 5°, whose mean is 0°, not 90°.
  auto frame = cube_of(40, 9, 4, 2, [](int plane, int x, int) {
    return (1 + plane % 2) * std::array{1000.0 + x % 2, 500 * std::cos(radians(10)),
                                        (x % 2 * 1000 - 500) * std::sin(radians(10)), -200.0}[plane / 2];
  });
  frame.format.wavelengths = {500, 600};
  frame.stamp = {7, 350000000, 1};
  frame.cube().row(2, 1)[2] = not_a_number;
  frame.cube().row(6, 1)[3] = INFINITY;
  Harness probe("stokesprobe location=out.csv regions=\"left=0,0,20,3;39,8,1,1\"");
  const auto passed = probe.process(frame);
  EXPECT(identical(passed, frame) && passed.stamp == frame.stamp && !passed.format.regions.empty());
  const auto rows = read_rows("out.csv");
  EXPECT(rows.size() == 4 && rows[0].at("frame") == "7" && rows[0].at("time_s") == "0.35" &&
         rows[1].at("wavelength_nm") == "600");
  EXPECT(rows[0].at("region") == "left" && rows[0].at("valid") == "58" && rows[1].at("valid") == "60" &&
         rows[3].at("region") == "2");
  EXPECT_NEAR(number(rows[1].at("S0")), 2001, 1e-3);
  EXPECT_NEAR(number(rows[1].at("S0_sd")), 1, 1e-4);
  EXPECT_NEAR(number(rows[0].at("DoLP")), 500 * std::cos(radians(10)) / 1000.5, 1e-6);
  EXPECT_NEAR(std::sin(radians(number(rows[0].at("AoLP")))), 0, 1e-5);
  EXPECT_NEAR(number(rows[0].at("DoCP")), -200 / 1000.5, 1e-6);
  EXPECT_NEAR(number(rows[2].at("AoLP")), 5, 1e-3);
  expect_in(probe.said(), "valid=(double)< 58, 60 >");
}

SPI_TEST(the_probe_reports_nothing_that_was_not_measured) {
  Harness("stokesprobe location=linear.csv").process(cube_of(3, 3, 3, 1, [](int plane, int, int) {
    return plane == 0 ? 1 : 0.5;
  }));
  const auto linear = read_rows("linear.csv").at(0);
  EXPECT(linear.at("S3") == "NaN" && linear.at("DoP") == "NaN" && std::abs(number(linear.at("AoLP")) - 22.5) < 1e-3 &&
         linear.at("valid") == "9");
  auto assumed = cube_of(3, 3, 4, 1, [](int plane, int, int) { return std::array{1.0, 0.2, -0.2, 0.1}[plane]; });
  assumed.format.unseen = {{1 / std::sqrt(3), -1 / std::sqrt(3), -1 / std::sqrt(3), 0}};
  Harness("stokesprobe location=assumed.csv").process(assumed);
  EXPECT(read_rows("assumed.csv").at(0).at("AoLP") == "NaN");
  expect_in(read_text("assumed.csv"), "S0 S1 S2 DoLP DoCP DoP rest on the assumption");
}

SPI_TEST(wrong_regions_and_taken_names_are_refused) {
  write_frame("a.hdr", cube_of(8, 8, 3, 1, [](int, int, int) { return 1; }), false);
  for (const std::string regions : {"1,2,3", "4,4,5,1", "-1,0,2,2", "0,0,0,1", "0.5,0,2,2", "nan,0,1,1"})
    expect_refusal("cubesrc location=a.hdr ! stokesprobe regions=" + regions, "within the 8x8 frame");
  expect_refusal("cubesrc location=a.hdr ! stokesprobe location=a.img", "exists already");
}

SPI_TEST(the_spectrum_view_draws_each_regions_curves) {
  auto frame = cube_of(20, 20, 4, 30, [](int plane, int x, int) { return plane < 30 ? (x < 10 ? 1 : 2) : 0.2; });
  const auto count_of = [&](const std::string& regions, std::array<std::uint8_t, 3> rgb) {
    const auto picture = Harness(cat("stokesprobe regions=\"", regions,
                                     "\" ! stokesviz view=spectrum ! capsfilter caps=video/x-raw,format=RGB"))
                             .process(frame);
    int count = 0;
    for (int y = 0; y < picture.format.height; ++y) {
      for (std::ptrdiff_t x = picture.format.width / 3; x < picture.format.width; ++x)
        count += std::ranges::equal(std::span(picture.row(y) + 3 * x, 3), rgb,
                                    [](int one, int other) { return std::abs(one - other) < 60; })
                     ? 1
                     : 0;
    }
    return count;
  };
  constexpr std::array<std::uint8_t, 3> second_color{0xE6, 0x9F, 0};
  EXPECT(count_of("0,0,5,5", second_color) == 0 && count_of("0,0,5,5;12,0,5,5", second_color) > 1000);
}

}  // namespace
}  // namespace spi::test
