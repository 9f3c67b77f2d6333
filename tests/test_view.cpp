#include "optics/modulator.hpp"
#include "support.hpp"
#include "view/color.hpp"

namespace spi::test {
namespace {

StoredFrame state_cube(const Stokes& state, int components = 4, int width = 19) {
  return cube_of(width, 3, components, 1, [&](int plane, int, int) { return state[plane]; });
}

double mapped(const std::string& options, const Frame& cube) {
  return Harness("stokesmap " + options).process(cube).cube().data[18];
}
Color color_at(const Frame& picture, int x = 0) { return reinterpret_cast<const Color*>(picture.row(0))[x]; }

SPI_TEST(quantities_have_their_closed_forms_at_every_angle) {
  for (int step = 0; step < 26; ++step) {
    const double angle = 7 * step + 0.5;
    const double ellipticity = 3.4 * step - 43;
    const double linear = 0.8 * std::cos(radians(2 * ellipticity));
    const auto cube = state_cube({2, 2 * linear * std::cos(radians(2 * angle)),
                                  2 * linear * std::sin(radians(2 * angle)), 1.6 * std::sin(radians(2 * ellipticity))});
    EXPECT_NEAR(mapped("quantity=aolp", cube), angle, 1e-3);
    EXPECT_NEAR(mapped("quantity=ellipticity", cube), ellipticity, 1e-3);
    EXPECT_NEAR(mapped("quantity=dolp", cube), linear, 1e-5);
    EXPECT_NEAR(mapped("quantity=dop", cube), 0.8, 1e-5);
    EXPECT_NEAR(mapped("quantity=docp", cube), 0.8 * std::sin(radians(2 * ellipticity)), 1e-5);
    EXPECT_NEAR(mapped("quantity=analyzer angle=30", cube), 1 + linear * std::cos(radians(2 * (angle - 30))), 1e-5);
    EXPECT_NEAR(mapped("quantity=min-intensity", cube), 1 - linear, 1e-5);
    EXPECT_NEAR(mapped("quantity=max-intensity", cube), 1 + linear, 1e-5);
    EXPECT_NEAR(mapped("quantity=glare", cube), 2 * linear, 1e-5);
  }
}

SPI_TEST(degrees_stop_at_1_and_the_unknown_is_nan) {
  EXPECT(mapped("quantity=dolp", state_cube({1, 2, 0, 0})) == 1);
  for (const char* quantity : {"dolp", "aolp", "dop"}) {
    EXPECT(std::isnan(mapped(cat("quantity=", quantity), state_cube({-1, 0.5, 0, 0}))) &&
           std::isnan(mapped(cat("quantity=", quantity), state_cube({1, 0.5, NAN, 0}))));
  }
  EXPECT(std::isnan(mapped("quantity=aolp", state_cube({1, 0, 0, 0}))));
  EXPECT(mapped("quantity=analyzer angle=90", state_cube({1, 0.5, NAN, 0})) == 0.25);
}

SPI_TEST(what_was_not_measured_is_never_shown_as_measured) {
  auto assumed = state_cube({1, 0.3, -0.3, 0.1});
  assumed.format.unseen = {{std::sqrt(1 / 3.0), -std::sqrt(1 / 3.0), -std::sqrt(1 / 3.0), 0}};
  EXPECT(std::isnan(mapped("quantity=aolp", assumed)));
  EXPECT(Harness("stokesmap quantity=dolp").process(assumed).format.provenance.assumed);
  EXPECT(Harness("stokesmap quantity=s3").process(assumed).format.notes.empty());
  EXPECT(color_at(Harness("stokesviz view=aolp legend=false").process(assumed)) == unknown_color);
  for (const char* quantity : {"s3", "docp", "dop"}) {
    EXPECT(std::isnan(mapped(cat("quantity=", quantity), state_cube({1, 0.3, 0}, 3))));
    EXPECT(color_at(Harness(cat("stokesviz legend=false view=", quantity)).process(state_cube({1, 0.3, 0}, 3))) ==
           unknown_color);
  }
}

SPI_TEST(without_a_legend_a_view_is_the_cube_pixel_for_pixel) {
  const auto cube = cube_of(37, 5, 3, 1, [](int plane, int x, int) {
    return x == 36 ? NAN : std::array{1.0, x / 35.0, 0.0}[plane];
  });
  for (const char* stages : {"stokesviz legend=false view=dolp", "stokesmap quantity=dolp ! stokesviz legend=false"}) {
    const auto picture = Harness(stages).process(cube);
    EXPECT(picture.format.width == 37 && picture.format.height == 5);
    EXPECT(color_at(picture, 7) == color_map(Measure::degree)[51] && color_at(picture, 36) == unknown_color);
  }
  const auto angles = Harness("stokesviz legend=false view=aolp").process(cube);
  EXPECT(color_at(angles, 0) == 0xFF000000 && color_at(angles, 30) == color_map(Measure::angle)[0]);
  EXPECT(color_map(Measure::angle).front() == color_map(Measure::angle).back());
}

SPI_TEST(rgb_and_i420_show_the_same_colors) {
  const auto cube = state_cube({1, 0.2, 0.5, 0}, 4, 75);
  const auto through = [&](const char* format) {
    return color_at(Harness(cat("stokesviz legend=false view=aolp ! video/x-raw,format=", format,
                                " ! videoconvert dither=none ! capsfilter caps=video/x-raw,format=BGRx"))
                        .process(cube),
                    70);
  };
  for (const char* format : {"RGB", "I420"}) {
    for (const int shift : {0, 8, 16}) EXPECT_NEAR(through(format) >> shift & 255, through("BGRx") >> shift & 255, 5);
  }
}

SPI_TEST(encoders_get_420_at_even_sizes_and_pngenc_gets_rgb) {
  for (const auto& [encoder, format] : {std::pair("x264enc tune=zerolatency", "I420"), std::pair("pngenc", "RGB")}) {
    for (const int width : {1, 333}) {
      Harness harness(cat("stokesviz ! videoconvert ! ", encoder));
      auto cube = state_cube({1, 0, 0, 0}, 4, width);
      cube.format.rate = {10, 1};
      cube.stamp.time = 0;
      EXPECT(harness.push(cube) == GST_FLOW_OK && harness.waiting() == 1);
      g_autoptr(GstElement) viz = gst_harness_find_element(harness.harness, "stokesviz");
      g_autoptr(GstCaps) caps = gst_pad_get_current_caps(GST_PAD(viz->srcpads->data));
      expect_in(adopt(gst_caps_to_string(caps)), cat("format=(string)", format, ","));
    }
  }
}

SPI_TEST(scales_hold_still_and_properties_change_while_playing) {
  Harness harness("stokesviz legend=false view=s0");
  EXPECT(color_at(harness.process(state_cube({0, 0, 0, 0}))) == 0xFF000000);
  EXPECT(color_at(harness.process(state_cube({2, 0, 0, 0}))) == 0xFFFFFFFF);
  EXPECT(color_at(harness.process(state_cube({0.4, 0, 0, 0}))) == 0xFF333333);
  harness.set("stokesviz", "view", "s1");
  EXPECT(color_at(harness.process(state_cube({0.4, -2, 0, 0}))) == color_map(Measure::signed_intensity)[0]);
  harness.set("stokesviz", "legend", "true");
  EXPECT(harness.process(state_cube({1, 0, 0, 0})).format.width > 400);
}

SPI_TEST(bands_are_chosen_and_averaged_as_stokes_vectors) {
  // Fully polarized, at 0° in the blue and 90° in the red.
  auto cube = cube_of(4, 4, 3, 6, [](int plane, int, int) {
    return plane < 6 ? 1 : plane < 9 ? 1 : plane < 12 ? -1 : 0;
  });
  cube.format.wavelengths = {430, 480, 530, 580, 630, 680};
  const auto shown = [&](const char* options) {
    return color_at(Harness(cat("stokesviz legend=false ", options)).process(cube));
  };
  EXPECT(shown("view=dolp") == color_map(Measure::degree)[0]);
  EXPECT(shown("view=dolp wavelength=600") == color_map(Measure::degree)[255] &&
         shown("view=dolp min-wavelength=400 max-wavelength=550") == color_map(Measure::degree)[255]);
  EXPECT(shown("view=color") == 0xFFFFFFFF);
  Harness outside("stokesviz wavelength=0.55");
  outside.push(cube);
  expect_in(outside.said(), "430 to 680 nm");
}

SPI_TEST(a_spectrum_shows_in_its_own_color) {
  for (const auto& [peak, shift] : {std::pair(455, 0), std::pair(535, 8), std::pair(630, 16)}) {
    auto cube = cube_of(
        2, 2, 1, 31, [peak = peak](int band, int, int) { return std::abs(400 + 10 * band - peak) < 25 ? 1 : 0.001; });
    for (int band = 0; band < 31; ++band) cube.format.wavelengths.push_back(400 + 10 * band);
    const Color color = color_at(Harness("stokesviz legend=false view=color max-intensity=1").process(cube));
    for (const int other : {0, 8, 16}) EXPECT(other == shift || (color >> shift & 255) > (color >> other & 255) + 100);
  }
}

SPI_TEST(notes_are_drawn_without_changing_the_size) {
  auto cube = state_cube({1, 0, 0, 0});
  for (const char* element : {"stokesviz", "descatter"}) {
    cube.format.notes = {};
    cube.format.provenance = {};
    const auto plain = Harness(element).process(cube);
    cube.format.notes = {"<b>100%s</b>"};
    cube.format.mark(&Provenance::simulated);
    const auto marked = Harness(element).process(cube);
    EXPECT(marked.format == plain.format && !identical(marked, plain));
  }
}

}  // namespace
}  // namespace spi::test
