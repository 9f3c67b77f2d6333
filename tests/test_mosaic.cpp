#include <opencv2/imgcodecs.hpp>

#include "forward_model.hpp"
#include "measure/similarity.hpp"
#include "optics/modulator.hpp"
#include "optics/mosaic_pattern.hpp"
#include "support.hpp"

namespace spi::test {
namespace {

/// A different state in each colour.
Eigen::Vector4d state_of(int band) { return {0.8 - 0.2 * band, 0.1 + 0.05 * band, -0.2 + 0.15 * band, 0}; }

Eigen::RowVector4d polarizer_row(double degrees) { return Eigen::RowVector4d(model::polarizer_row(degrees).data()); }

StoredFrame mosaic_of(const MosaicPattern& pattern, int width, int height) {
  return gray_frame(width, height, [&](int x, int y) {
    return 65535 * polarizer_row(1.0 * pattern.angle_at(x, y)).dot(state_of(pattern.band_at(x, y)));
  });
}

void expect_states(const Frame& result, const std::string& what, double s2_sign = 1) {
  const int bands = result.format.bands;
  const auto wanted = cube_of(result.format.width, result.format.height, 3, bands, [&](int plane, int, int) {
    return state_of(plane % bands)[plane / bands] * (plane / bands == 2 ? s2_sign : 1);
  });
  expect_near(rms_difference(result, wanted), 0, 3e-5, what);
}

SPI_TEST(every_layout_and_method_gives_a_flat_field_exactly_to_its_edges) {
  for (const char* method : {"carriers", "bilinear", "superpixel"}) {
    for (const char* color : {"mono", "rggb", "gbrg+1+0", "bggr+1+1"}) {
      for (const char* angles : {"90,45,135,0", "0,90,45,135", "135,0,45,90"}) {
        const auto options = cat("method=", method, " color=", color, " pattern=", angles);
        Harness harness("polardemosaic " + options);
        for (const auto& [width, height] : {std::pair(4, 4), std::pair(5, 7), std::pair(53, 131)})
          expect_states(harness.process(mosaic_of(MosaicPattern::parse(angles, color), width, height)), options);
      }
    }
  }
}

SPI_TEST(a_crop_or_flip_has_the_pattern_that_is_predicted_for_it) {
  const auto sony = MosaicPattern::parse("", "rggb");
  const auto sensor = mosaic_of(sony, 32, 32);
  for (int variant = 0; variant < 64; ++variant) {
    const int left = 12 + variant % 4, top = 12 + variant / 4 % 4, step_x = (variant & 16) != 0 ? -1 : 1,
              step_y = (variant & 32) != 0 ? -1 : 1;
    auto frame = gray_frame(12, 12, [&](int x, int y) {
      return reinterpret_cast<const std::uint16_t*>(sensor.row(top + step_y * y))[left + step_x * x];
    });
    const auto seen = sony.seen_from(left, top, step_x < 0, step_y < 0);
    frame.format.pattern = seen.pattern_text();
    frame.format.color = seen.color_text();
    // In a mirror, 45° is 135°.
    expect_states(Harness("polardemosaic").process(frame), cat("variant ", variant), step_x * step_y);
  }
}

SPI_TEST(the_default_method_keeps_more_detail_than_bilinear) {
  const auto s0 = [](int x, int y) { return 0.8 + 0.3 * std::sin(0.9 * x + 0.5 * y); };
  const auto truth = cube_of(64, 64, 3, 1, [&](int plane, int x, int y) { return s0(x, y) * state_of(0)[plane]; });
  const auto frame = gray_frame(64, 64, [&](int x, int y) {
    return 65535 * s0(x, y) * polarizer_row(1.0 * MosaicPattern().angle_at(x, y)).dot(state_of(0));
  });
  EXPECT(rms_difference(Harness("polardemosaic").process(frame), truth) <
         0.5 * rms_difference(Harness("polardemosaic method=bilinear").process(frame), truth));
}

SPI_TEST(a_clipped_pixel_keeps_s0_and_spoils_only_its_neighbours) {
  for (const auto& [options, reach] : {std::pair("", 2), std::pair("method=bilinear", 1), std::pair("color=rggb", 5)}) {
    const auto result =
        Harness(cat("polardemosaic bit-depth=12 ", options)).process(gray_frame(40, 140, [](int x, int y) {
          return x == 20 && y == 64 ? 4095 : 900;
        }));
    for (int at = 0; at < result.cube().size(); ++at) {
      const bool near = std::abs(at % 40 - 20) <= reach && std::abs(at / 40 % 140 - 64) <= reach;
      if (std::isnan(result.cube().data[at]) != (near && at / 5600 >= result.format.bands))
        expect(false, cat(options, " at ", at));
    }
  }
}

SPI_TEST(frames_that_would_give_a_wrong_angle_are_refused) {
  for (const char* color : {"rggb", "grbg+1+1"}) {
    Harness harness("polardemosaic");
    EXPECT(harness.push(mosaic_of(MosaicPattern::parse("", color), 64, 64)) == GST_FLOW_ERROR);
    expect_in(harness.said(), "color=rggb");
  }
  EXPECT(Harness("polardemosaic").push(gray_frame(64, 64, [](int x, int y) { return 10 + x * x + 90 * y; })) ==
         GST_FLOW_OK);
  const std::string cropped = "spisrc instrument=imx250mzr num-buffers=1 ! videocrop left=1 ! polardemosaic";
  expect_refusal(cropped, "pattern=");
  run(cropped + " pattern=45,90,0,135 ! fakesink");
  expect_refusal("spisrc num-buffers=1 ! polardemosaic", "remap");
  cv::imwrite("frame.jpg", cv::Mat(8, 8, CV_8U, 90));
  expect_refusal("spisrc location=frame.jpg ! polardemosaic", "lossy");
}

SPI_TEST(simulated_mosaic_cameras_match_their_truth) {
  for (const std::string camera : {"imx250mzr", "imx250myr"}) {
    const auto chain = run(
        cat("spisrc num-buffers=1 noise=0 truth-location=", camera, ".hdr instrument=", camera, " ! polardemosaic"));
    EXPECT_NEAR(rms_difference(chain.frames.at(0), read_as_cube(camera + ".hdr")), 0, 0.012);
  }
}

SPI_TEST(packed_formats_match_genicams_examples) {
  const std::tuple<const char*, std::string, std::vector<int>> examples[] = {
      {"Mono12p", "\xBC\x3A\x12", {0xABC, 0x123}},
      {"PolarizeMono12Packed", "\xAB\x3C\x12", {0xABC, 0x123}},
      {"BayerRGPolarized10p", "\x01\x08\x30\xC0\xFF", {1, 2, 3, 0x3FF}},
      {"mono10packed", "\xFF\x21\x01", {0x3FD, 0x006}},
      {"Mono12", "\xBC\x0A", {0xABC}}};
  for (const auto& [name, bytes, counts] : examples) {
    // With an odd width, rows start in the middle of a group.
    for (const int width : {16, 13}) {
      std::string dump;
      for (std::size_t pixel = 0; pixel < 2UL * 12 * width; pixel += counts.size()) dump += bytes;
      write_file("dump.raw", dump, true);
      const auto read = run(cat("spisrc location=dump.raw height=12 width=", width, " pixel-format=", name));
      expect(read.frames.size() == 2 &&
                 identical(read.frames[1], gray_frame(width, 12,
                                                      [&, &counts = counts](int x, int y) {
                                                        return counts[(y * width + x) % counts.size()];
                                                      })),
             name);
    }
  }
  expect_refusal("spisrc location=dump.raw pixel-format=Mono8 width=10 height=10",
                 "624 bytes, which is no whole number of frames of 100 bytes");
  expect_refusal("spisrc location=dump.raw pixel-format=PolarizedAolp_Mono8 width=4 height=4",
                 "computed in the camera");
}

StoredFrame view_through(const Eigen::RowVector4d& row, const Eigen::Vector4d& state, int number) {
  auto frame = gray_frame(21, 2, [&](int, int) { return 65535 * row.dot(state); });
  frame.stamp = {number, 100 * number, 100};
  return frame;
}

SPI_TEST(stokesfit_solves_a_turning_polarizer_and_survives_a_dropped_frame) {
  const double angles[] = {10, 75, 140};
  Harness harness("stokesfit angles=10,75,140");
  for (const int number : {0, 1, 2, 3, 5, 6, 7, 8})
    harness.push(view_through(polarizer_row(angles[number % 3]), state_of(0), number));
  EXPECT(harness.waiting() == 2);
  expect_states(harness.pull(), "the first group");
  const auto last = harness.pull();
  expect_states(last, "after the gap");
  EXPECT(last.stamp == Stamp{2, 600, 300});
}

SPI_TEST(stokesfit_solves_a_turning_quarter_wave_plate) {
  const Eigen::Vector4d state(0.9, 0.2, -0.3, 0.4);
  Harness harness("stokesfit rotating=wave-plate angles=0,30,60,90,120,150");
  for (int number = 0; number < 6; ++number) {
    const double c = std::cos(radians(60.0 * number));
    const double s = std::sin(radians(60.0 * number));
    harness.push(view_through(Eigen::RowVector4d(1, c * c, c * s, -s) / 2, state, number));
  }
  EXPECT_NEAR(rms_difference(harness.pull(), cube_of(21, 2, 4, 1, [&](int plane, int, int) { return state[plane]; })),
              0, 5e-5);
}

SPI_TEST(stokesfit_takes_two_orthogonal_rgb_views_and_no_less) {
  cv::imwrite("v1.png", cv::Mat(2, 3, CV_8UC3, cv::Scalar(10, 255, 153)));
  cv::imwrite("v2.png", cv::Mat(2, 3, CV_8UC3, cv::Scalar(10, 20, 51)));
  const auto fitted = run("spisrc location=*.png ! stokesfit angles=0,90");
  const auto cube = fitted.frames.at(0).cube();
  EXPECT_NEAR(cube.plane(0)[0], 0.8, 1e-6);
  EXPECT_NEAR(cube.plane(3)[0], 0.4, 1e-6);
  EXPECT(std::isnan(cube.plane(6)[0]) && std::isnan(cube.plane(4)[0]) && std::isfinite(cube.plane(1)[0]));
  for (const char* angles : {"0", "0,45", "0,180,360"})
    expect_refusal(cat("spisrc location=*.png ! stokesfit angles=", angles), "cannot separate");
  expect_refusal("spisrc location=v%d.png ! stokesfit angles=0,90", "first-frame=1");
  EXPECT(
      identical(run("spisrc location=v%d.png ! stokesfit angles=0,90 first-frame=1").frames.at(0), fitted.frames[0]));
}

SPI_TEST(descatter_shows_more_than_s0_does) {
  // Squares under a veil that thickens from left to right, with nothing but veil in the last columns.
  const auto object = [](int x, int y) { return (x / 6 + y / 6) % 2 == 0 ? 0.1 : 0.9; };
  const auto veil = [](int x) { return std::min(1.0, 0.3 + x / 220.0); };
  const auto hazy = cube_of(180, 90, 3, 1, [&](int plane, int x, int y) {
    return std::array{object(x, y) * (1 - veil(x)) + veil(x), 0.3 * veil(x), NAN * 1.0}[plane];
  });
  const auto likeness = [&](const std::function<double(int, int)>& shown) {
    Similarity similarity;
    similarity.add(cube_of(130, 90, 1, 1, [&](int, int x, int y) { return shown(x, y); }).cube().data,
                   cube_of(130, 90, 1, 1, [&](int, int x, int y) { return object(x, y); }).cube().data, 90, 130, 1);
    return similarity.pcc();
  };
  const double plain = likeness([&](int x, int y) { return hazy.cube().row(0, y)[x]; });
  for (const char* options : {"strength=0.95", "strength=0.95 background=165,0,15,90", "method=dark-channel"}) {
    const auto picture = Harness(cat("descatter ", options)).process(hazy);
    expect_near(likeness([&](int x, int y) { return picture.row(y)[x]; }), 1, 0.9 * (1 - plain), options);
  }
  // The difference cancels the veil and leaves the object as the medium dims it.
  const auto difference = Harness("descatter method=difference background=165,0,15,90").process(hazy);
  EXPECT(difference.row(0)[170] == 0);
  EXPECT_NEAR(difference.row(0)[78] / (1.0 * difference.row(0)[18]), (1 - veil(78)) / (1 - veil(18)), 0.02);
}

SPI_TEST(descatter_holds_its_veil_steady) {
  Harness harness("descatter");
  for (const double degree : {0.3, 0.4})
    harness.process(cube_of(20, 20, 3, 1, [=](int plane, int, int) { return std::array{1.0, 0.0, degree}[plane]; }));
  expect_in(harness.said(), "veil-dolp=(double)0.31");
}

}  // namespace
}  // namespace spi::test
