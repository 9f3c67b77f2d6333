#include <random>

#include "numeric/statistics.hpp"
#include "prior/white_polarization.hpp"
#include "rigs.hpp"
#include "sensor/packed_maps.hpp"
#include "spectrometer/spectrometer.hpp"

namespace spi::test {
namespace {

std::ptrdiff_t count_unknown(CubeView cube) {
  return std::count_if(cube.data, cube.data + cube.size(), [](float value) { return std::isnan(value); });
}

SPI_TEST(packed_maps_keep_their_tolerance) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): repeatable
  for (const float spread : {0.0F, 0.01F, 0.9F}) {
    for (const int length : {1, 63, 1000}) {
      std::uniform_real_distribution<float> any(0, spread);
      std::vector<float> dark(length);
      std::vector<float> white(length);
      std::vector<float> values(length);
      for (int x = 0; x < length; ++x)
        std::tie(dark[x], white[x], values[x]) = std::tuple(any(random), 1 + any(random), 1);
      level_row(PackedMaps(dark.data(), white.data(), length, {1e-4F, 1e-4F}), values.data(), length);
      for (int x = 0; x < length; ++x) EXPECT_NEAR(values[x], dark[x] + white[x], 3e-4);
    }
  }
}

SPI_TEST(a_white_has_an_s0_of_one_and_leaves_no_polarization_of_its_own) {
  const auto mosaic = [](const char* color) {
    write_file("rig.toml", cat("[sensor]\nwidth = 130\nheight = 99\n[mosaic]\ncolor = \"", color, "\""), true);
  };
  const std::pair<std::function<void()>, std::string> rigs[] = {{[] { write_lenslet_rig(); }, "remap"},
                                                                {write_slit_rig, "remap"},
                                                                {[&] { mosaic("mono"); }, "polardemosaic"},
                                                                {[&] { mosaic("rggb+1+0"); }, "polardemosaic"}};
  for (const auto& [write, element] : rigs) {
    write();
    // The white's flaws are the sensor's and the lamp's; the optics are known.
    const std::string camera =
        "spisrc instrument=rig.toml flaws=1 noise=0.001 overwrite=true built-location=built.toml ";
    run(camera + "num-buffers=2 scene=dark ! cubesink overwrite=true location=dark%d.tif");
    for (const std::string state : {"unpolarized", "1,0.3,-0.2,0.2"}) {
      run(cat(camera, "num-buffers=2 scene=white polarization=", state,
              " ! cubesink overwrite=true location=white%d.tif"));
      const auto found = run(cat(camera, "scene=white seed=9 num-buffers=1 truth-location=truth.hdr ! ", element,
                                 " instrument=built.toml dark=dark%d.tif white=white*.tif",
                                 element == "remap" ? " ! stokesdemod" : ""));
      // A mosaic's uneven extinction shows in a polarized white.
      EXPECT_NEAR(rms_difference(found.frames.at(0), read_as_cube("truth.hdr"), true), 0,
                  element == "remap" || state == "unpolarized" ? 0.005 : 0.015);
      EXPECT(found.frames[0].format.has_note("white-referenced") && found.warnings.empty());
    }
  }
}

SPI_TEST(a_cubes_polarized_white_is_undone_by_a_reconstructor_that_has_the_plates_wrong) {
  // Four states, since one would not calibrate the plates.
  const auto sample_at = [](int component, int y) {
    const int stripe = y / 8;
    return std::array{0.5, 0.3 * std::cos(1.5 * stripe), 0.3 * std::sin(1.5 * stripe), -0.1}[component];
  };
  const auto readings = [](const std::function<double(int, int)>& state_at, int height) {
    auto scene = cube_of(32, height, 4, 100, [&](int plane, int x, int y) {
      return state_at(plane / 100, y) * (1 + 0.02 * x) * (900 + 600 * std::sin(plane % 100 / 40.0));
    });
    scene.format.wavelengths = bench::make_scene({.side = 2}).format.wavelengths;
    auto result = readings_of(scene, bench::plates_text({{0.305, 0}, {0.59, 45}}), 0.001);
    result.format.instrument.clear();
    return result;
  };
  write_frame("white.hdr",
              readings(
                  [](int component, int) {
                    return std::array{1.0, -0.3, 0.2, 0.3}[component];
                  },
                  3),
              false);
  write_frame("scene.hdr", readings(sample_at, 32), false);
  write_file("rig.toml", bench::plates_text(two_plates, 0, false), false);
  run("cubesrc location=scene.hdr white=white.hdr ! cubesink location=ratio.hdr");
  const auto wanted = cube_of(32, 32, 4, 100, [&](int plane, int, int y) { return sample_at(plane / 100, y); });
  EXPECT_NEAR(rms_difference(run("cubesrc location=ratio.hdr ! stokesdemod instrument=rig.toml").frames.at(0), wanted),
              0, 0.01);
  expect_refusal("cubesrc location=ratio.hdr white=white.hdr", "referenced already");
}

SPI_TEST(a_lamps_lines_do_not_pass_for_the_whites_polarization) {
  const auto modulator = *load_instrument("", bench::plates_text(two_plates)).modulator;
  for (const double line_width : {1.5, 4.0, 9.0}) {
    const Bands bands{Vector::LinSpaced(200, 400, 850), Vector::Zero(200)};
    Vector lamp = Vector::Constant(200, 0.2);
    for (const double nm : {405.0, 436.0, 488.0, 546.0, 585.0, 611.0, 710.0})
      lamp.array() += (-((bands.nm.array() - nm) / line_width).square()).exp();
    EXPECT(WhitePolarization(modulator, bands, lamp, {}).degree == 0);
    const Vector fringes = bands.nm.unaryExpr([](double nm) {
      return model::reading(model::modulator_row({{0.3, 0}, {0.6, 45}}, nm), {1, 0.2, 0.2, -0.1});
    });
    const WhitePolarization polarized(modulator, bands, lamp.cwiseProduct(fringes), {});
    expect((polarized.doubtful && line_width > 2) || (polarized.readings - fringes).cwiseAbs().maxCoeff() < 0.02,
           cat("lines of ", line_width, ": ", polarized.degree));
  }
}

SPI_TEST(cubes_are_referenced_exactly_and_their_defects_marked) {
  const auto dark = [](int band, int x, int y) {
    return band == 1 && x == 3 && y == 4 ? 900 : 100 + band + (x * 7 + y) % 5;
  };
  const auto white = [&](int band, int x, int y) {
    return dark(band, x, y) + (band == 2 && x == 6 && y == 0 ? 30 : 2000 + 31 * x + 500 * band);
  };
  for (const int number : {0, 1})
    write_frame(cat("dark", number, ".hdr"),
                cube_of(9, 8, 1, 3, [&](int band, int x, int y) { return dark(band, x, y) + 2 * number - 1; }), false);
  write_frame("white.tif", cube_of(9, 8, 1, 3, white), false);
  write_frame("scene.hdr",
              cube_of(9, 8, 1, 3,
                      [&](int band, int x, int y) { return std::lerp(dark(band, x, y), white(band, x, y), 0.1 * y); }),
              false);
  const auto found = run("cubesrc location=scene.hdr dark=dark%d.hdr white=white.tif");
  const auto cube = found.frames.at(0).cube();
  EXPECT(count_unknown(cube) == 2 && std::isnan(cube.row(1, 4)[3]) && std::isnan(cube.row(2, 0)[6]));
  EXPECT_NEAR(rms_difference(found.frames[0], cube_of(9, 8, 1, 3, [](int, int, int y) { return 0.1 * y; }), true), 0,
              1e-6);
  expect_in(join(found.messages, ""), "defects=(gint64)2");
  expect_refusal("cubesrc location=scene.hdr dark=white.tif white=dark0.hdr", "swapped");
  write_frame("other.hdr", cube_of(9, 8, 1, 4, white), false);
  expect_refusal("cubesrc location=scene.hdr white=other.hdr", "other bands");
}

SPI_TEST(a_defect_costs_only_its_neighbours_and_disturbs_none) {
  const std::pair<std::function<void()>, std::string> rigs[] = {
      {[] { write_lenslet_rig(); }, "remap"},
      {[] {
         write_file("rig.toml",
                    "[sensor]\nwidth = 560\nheight = 420\n[spectrograph]\nfirst_column_nm = 400\nlast_column_nm = "
                    "800\nsmile_px = 2.2",
                    true);
       },
       "remap"},
      {[] { write_file("rig.toml", "", true); }, "polardemosaic"},
      {[] {}, "polardemosaic color=rggb"},
      {[] {}, "polardemosaic method=superpixel"}};
  const auto frame = [](double level) {
    return gray_frame(560, 420, [=](int x, int y) {
      return x == 300 && y == 215 ? 65535 : x == 205 && y == 150 ? 500 : 500 + level;
    });
  };
  write_frame("dark.tif", frame(0), false);
  for (const auto& [write, element] : rigs) {
    write();
    write_frame("white.tif", frame(40000), true);
    const auto found = Harness(element + " instrument=rig.toml dark=dark.tif white=white.tif").process(frame(10000));
    const auto& format = found.format;
    const auto unknown = count_unknown(found.cube());
    expect(unknown >= 2 && unknown <= 2L * (format.media == Media::stokes ? 25 * format.planes() : 16),
           cat(element, " lost ", unknown));
    const double level = found.cube().data[0];
    const auto wanted = cube_of(format.width, format.height, format.components, format.bands,
                                [&](int plane, int, int) { return plane < format.bands ? level : 0; });
    EXPECT_NEAR(rms_difference(found, wanted, true), 0, 2e-5);
  }
  write_frame("clipped.tif", gray_frame(560, 420, [](int x, int) { return x < 99 ? 65535 : 40000; }), false);
  const std::string source = "spisrc location=dark.tif ! polardemosaic ";
  expect_refusal(source + "white=clipped.tif", "overexposed");
  expect_refusal(source + "dark=white.tif white=dark.tif", "swapped");
  write_frame("small.tif", gray_frame(56, 42, [](int, int) { return 9; }), false);
  expect_refusal(source + "dark=small.tif", "same camera settings");
}

SPI_TEST(a_slits_spectra_are_straightened_and_binned) {
  const auto light = [](double nm, int y) { return 0.2 + 0.001 * y + 4e-4 * (nm - 400); };
  for (const std::string bands : {"", "[bands]\nfirst_nm = 450\nlast_nm = 750\ncount = 31",
                                  "[bands]\nfirst_nm = 450\nlast_nm = 750\ncount = 700"}) {
    write_file("rig.toml",
               "[sensor]\nwidth = 333\nheight = 71\n[spectrograph]\nfirst_column_nm = 800\nbetween_nm = "
               "[605]\nlast_column_nm = 400\n"
               "slant_px = -1.3\nsmile_px = 2.6\n" +
                   bands,
               true);
    const auto cube = Harness("remap instrument=rig.toml").process(gray_frame(333, 71, [&](int x, int y) {
      const double u = (y - 35) / 35.5;
      const double t = (x + 1.3 * u - 2.6 * u * u) / 332;
      return 65535 * light(800 - 400 * t + 20 * t * (1 - t), y);
    }));
    EXPECT(cube.format.width == 71 && cube.format.height == 1 && (!bands.empty() || cube.format.bands == 333));
    for (int band = 7; band < cube.format.bands - 7; ++band) {
      for (int y = 0; y < 71; ++y)
        EXPECT_NEAR(cube.cube().plane(band)[y], light(cube.format.wavelengths[band], y), 3e-5);
    }
  }
  write_file("wide.toml", "[bands]\nfirst_nm = 300\nlast_nm = 700\ncount = 9", false);
  write_slit_rig();
  expect_refusal("spisrc instrument=rig.toml ! remap instrument=wide.toml", "lies off the sensor");
}

}  // namespace
}  // namespace spi::test
