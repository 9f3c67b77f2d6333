#include <opencv2/imgcodecs.hpp>

#include "numeric/statistics.hpp"
#include "rigs.hpp"
#include "sensor/counts.hpp"

namespace spi::test {
namespace {

SPI_TEST(images_keep_their_full_depth) {
  cv::Mat deep(6, 7, CV_16U);
  cv::randu(deep, 0, 65536);
  for (const std::string name : {"a.png", "a.tif", "a.pgm"}) {
    cv::imwrite(name, deep);
    EXPECT(identical(run("spisrc location=" + name).frames.at(0),
                     gray_frame(7, 6, [&](int x, int y) { return deep.at<std::uint16_t>(y, x); })));
  }
  cv::imwrite("c.bmp", cv::Mat(3, 5, CV_8UC3, cv::Scalar(1, 2, 3)));
  cv::imwrite("c.png", cv::Mat(3, 5, CV_16UC3, cv::Scalar(1, 2, 300)));
  EXPECT(run("spisrc location=c.bmp").frames.at(0).row(2)[12] == 3);
  EXPECT(run("spisrc location=c.png").frames.at(0).row(2)[33] == 300 / 256);
}

SPI_TEST(damaged_images_are_refused_by_name) {
  cv::Mat picture(64, 64, CV_8U);
  cv::randu(picture, 0, 256);
  for (const std::string name : {"cut.png", "cut.jpg", "cut.tif", "cut.pgm", "cut.bmp"}) {
    cv::imwrite(name, picture);
    std::filesystem::resize_file(name, std::filesystem::file_size(name) / 2);
    expect_refusal("spisrc location=" + name, name + " is truncated");
  }
  expect_refusal("spisrc location=absent.png", "absent.png does not exist");
}

SPI_TEST(sequences_keep_numbers_and_gaps_and_can_seek) {
  for (const int number : {3, 4, 7, 8}) cv::imwrite(cat("f00", number, ".png"), cv::Mat(2, number, CV_8U, number));
  const auto part = run("spisrc location=f%03d.png start-index=4 stop-index=7 framerate=10/1");
  EXPECT(part.frames.size() == 2 && part.frames[1].stamp == Stamp{7, 300000000, 100000000} &&
         part.frames[1].format.width == 7);
  const auto sought = attempt("spisrc location=f%03d.png framerate=10/1", [](GstElement* pipeline) {
    gst_element_seek_simple(pipeline, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, 400 * GST_MSECOND);
  });
  EXPECT(sought.frames.size() == 2 && sought.frames[0].stamp.number == 7);
  expect_refusal("spisrc location=f%03d.png start-index=9", "start-index");
}

SPI_TEST(without_aravis_the_error_says_how_to_get_it) {
  if (SPI_CAMERAS) skip_test("this build has Aravis");
  expect_refusal("spisrc camera-name=auto interfaces=fake", "./run --system");
}

SPI_TEST(simulated_noise_is_shot_noise_and_follows_the_seed) {
  write_lenslet_rig();
  const auto frame = [](const char* options) {
    return std::move(run(cat("spisrc instrument=rig.toml num-buffers=1 ", options)).frames.at(0));
  };
  const auto clean = frame("noise=0");
  const auto noisy = frame("noise=0.02 seed=4");
  EXPECT(identical(noisy, frame("noise=0.02 seed=4")) && !identical(noisy, frame("noise=0.02 seed=5")));
  double sum = 0;
  double count = 0;
  for (int at = 0; at < 560 * 420; ++at) {
    const int y = at / 560;
    const auto value = [&](const Frame& from) {
      return reinterpret_cast<const std::uint16_t*>(from.row(y))[at % 560] / 65535.0;
    };
    if (value(clean) < 0.05) continue;
    sum += square(value(noisy) - value(clean)) / (value(clean) + 0.01);
    ++count;
  }
  EXPECT_NEAR(std::sqrt(sum / count), 0.02, 0.0004);
}

SPI_TEST(remap_is_exact_for_cubics_in_space_and_wavelength) {
  auto grid = rig_grid;
  grid.center = {281.3, 209.1};
  std::vector<std::string> offsets(72);
  for (int lenslet = 0; lenslet < 72; ++lenslet) {
    const auto offset = grid.offsets.emplace_back(std::sin(lenslet), std::cos(3 * lenslet));
    offsets[lenslet] = cat("[", offset.real(), ",", offset.imag(), "]");
  }
  write_lenslet_rig("center_px = [281.3, 209.1]\noffsets_px = [" + join(offsets, ",") + "]");
  const auto scene = [](double x, double y, double nm) {
    return 0.3 + 4e-6 * x * x * x - 1e-4 * y * y + 1e-8 * std::pow(nm - 600, 3) + 2e-5 * x * y;
  };
  const auto frame = lenslet_frame(grid, [&](double x, double y, double nm) { return 65535 * scene(x, y, nm) + 100; });
  const auto cube = Harness("remap instrument=rig.toml black-level=100").process(frame);
  for (int band = 3; band < 61; ++band) {
    for (int y = 2; y < 46; ++y) {
      for (int x = 2; x < 46; x += 3)
        EXPECT_NEAR(cube.cube().row(band, y)[x], scene(x, y, cube.format.wavelengths[band]), 4e-5);
    }
  }
}

SPI_TEST(the_simulator_draws_its_sub_images_and_fringes_where_the_optics_put_them) {
  write_lenslet_rig();
  const auto board = [](const char* state) {
    return std::move(
        run(cat("spisrc instrument=rig.toml num-buffers=1 noise=0 scene=white polarization=", state)).frames.at(0));
  };
  const auto plain = board("unpolarized");
  const auto polarized = board("1,0.3,-0.4,0.2");
  const auto count_at = [](const Frame& frame, int x, int y) {
    return 1.0 * reinterpret_cast<const std::uint16_t*>(frame.row(y))[x];
  };
  // 2 well inside a sub-image, 1 near its edge and 0 between them.
  auto wider = rig_grid;
  wider.side += 3;
  const auto places = lenslet_frame(
      wider, [](double x, double y, double) { return std::min(x, y) > 3 && std::max(x, y) < 47 ? 2 : 1; });
  for (int y = 0; y < 420; ++y) {
    const double fringe =
        2 * model::reading(model::modulator_row({{0.3, 0}, {0.6, 45}}, rig_nm(y)), {1, 0.3, -0.4, 0.2});
    for (int x = 0; x < 560; ++x) {
      if (count_at(places, x, y) == 0) EXPECT_NEAR(count_at(plain, x, y), 0, 0);
      if (count_at(places, x, y) == 2) EXPECT_NEAR(count_at(polarized, x, y) / count_at(plain, x, y), fringe, 0.002);
    }
  }
}

SPI_TEST(remap_marks_clipping_and_takes_any_gray_format) {
  write_lenslet_rig();
  Harness remap("videoconvert dither=none ! video/x-raw,format=GRAY16_BE ! remap instrument=rig.toml");
  const auto cube =
      remap.process(gray_frame(560, 420, [](int x, int y) { return x == 300 && y == 215 ? 4095 : 1000; }));
  const std::span values(cube.cube().data, cube.cube().size());
  const auto unknown = std::ranges::count_if(values, [](float value) { return std::isnan(value); });
  EXPECT(unknown > 0 && unknown <= 16L * 5);
  EXPECT_NEAR(values[0], 1000 / 65535.0, 1e-6);
  EXPECT(
      run("videotestsrc num-buffers=2 ! video/x-raw,width=560,height=420 ! remap instrument=rig.toml").frames.size() ==
      2);
}

SPI_TEST(remap_refuses_what_is_not_its_sensors_raw_frame) {
  write_lenslet_rig();
  const std::string source = "videotestsrc num-buffers=1 ! video/x-raw,width=560,height=420,format=";
  expect_refusal(source + "RGB ! remap instrument=rig.toml", "RGB color pictures");
  expect_refusal(source + "GRAY8 ! jpegenc ! jpegdec ! queue ! videoconvert ! remap instrument=rig.toml", "lossy");
  expect_refusal(source + "GRAY8 ! remap", "no instrument");
  expect_refusal(source + "GRAY8 ! remap instrument=mini-orrisp", "[sensor] is 4864x3232");
  expect_refusal("spisrc instrument=rig.toml ! videoscale ! video/x-raw,width=280 ! remap", "cropped or scaled");
  expect_refusal("spisrc instrument=imx250mzr ! remap", "polardemosaic");
}

SPI_TEST(only_the_clipping_level_comes_from_the_data) {
  const auto topped = [](int top) { return gray_frame(40, 8, [=](int x, int) { return x < 20 ? top : 500; }); };
  for (const int ceiling : {1023, 4094, 4095, 65520})
    EXPECT(scale_of(topped(ceiling), {}).saturation == static_cast<float>(ceiling));
  EXPECT(scale_of(topped(4000), {}).saturation == 65535 && scale_of(topped(4095), {}).gain == 1 / 65535.0F);
  EXPECT(scale_of(topped(4094), {12}).saturation == 4094 && scale_of(topped(4094), {12, 0, 4095}).saturation == 4095);
  expect_in(error_from([&] { scale_of(topped(5000), {12}); }), "bit-depth=16");
}

}  // namespace
}  // namespace spi::test
