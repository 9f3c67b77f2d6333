#include "numeric/statistics.hpp"
#include "process.hpp"
#include "rigs.hpp"
#include "spectrometer/spectrometer.hpp"

namespace spi::test {
namespace {

/// A flawed copy of rig.toml, and what it captures.
struct Lab {
  std::string camera;

  explicit Lab(int copy) : camera(cat("spisrc instrument=rig.toml overwrite=true flaws=", copy, " ")) {
    capture("dark", "scene=dark built-location=built.toml");
  }

  void capture(const std::string& folder, const std::string& options, int frames = 4) const {
    std::filesystem::create_directory(folder);
    run(cat(camera, options, " num-buffers=", frames, " ! cubesink overwrite=true location=", folder, "/%d.tif"));
  }
  void capture_states(std::initializer_list<std::string> states) const {
    for (const auto& state : states) capture(state, "scene=white polarization=" + state);
  }
  void capture_lines() const {
    for (const std::string line : {"hg", "488", "632.8", "808"}) capture(line, "scene=lines lines=" + line);
    capture("pass", "scene=lines lines=720/10");
  }
};

std::string calibrate(const std::string& arguments, int status = 0) {
  return shell("gst-spi calibrate " + arguments + " --dark dark --overwrite", status);
}

constexpr const char* line_captures = " hg 488 632.8 720/10=pass 808";

void write_wide_lenslet_rig() {
  write_lenslet_rig();
  edit_rig([](Instrument& rig) { rig.filter->fwhm_fraction = 0.025; });
}

std::vector<std::complex<double>> corners_on(std::array<int, 2> sensor, const Lenslets& lenslets) {
  const auto [x, y] = lenslets.center_px.value_or(std::array{(sensor[0] - 1) / 2.0, (sensor[1] - 1) / 2.0});
  model::Grid grid{lenslets.rows, lenslets.columns, lenslets.pitch_px, lenslets.tilt_deg, lenslets.subimage_px, {x, y}};
  for (const auto& [right, down] : lenslets.offsets_px) grid.offsets.emplace_back(right, down);
  return model::corners_of(grid);
}

void expect_same_dispersion(const std::string& file) {
  const auto [found, built] =
      std::pair(Spectrometer(load_instrument(file)).dispersion, Spectrometer(load_instrument("built.toml")).dispersion);
  for (int place = 0; place < built.length(); place += 19) {
    for (const int across : {0, built.breadth() / 2, built.breadth() - 1}) {
      const auto nm = [&](const Dispersion& own) { return own.nm_at(place - own.shift_at(across)); };
      EXPECT_NEAR(nm(found), nm(built), 0.5);
    }
    const Vector center = Vector::Constant(1, built.nm_at(place));
    EXPECT_NEAR(found.bands_at(center).fwhm[0], built.bands_at(center).fwhm[0], 0.5);
  }
}

void expect_same_plates(const std::string& file) {
  const auto [found, built] = std::pair(*load_instrument(file).modulator, *load_instrument("built.toml").modulator);
  for (std::size_t plate = 0; plate < built.retarders.size(); ++plate) {
    EXPECT_NEAR(found.retarders[plate].thickness_mm / built.retarders[plate].thickness_mm, 1, 0.001);
    EXPECT_NEAR(found.retarders[plate].angle_deg, built.retarders[plate].angle_deg, 0.2);
    EXPECT(found.retarders[plate].tolerance_mm == 0);
  }
  EXPECT_NEAR(found.polarizer.angle_deg, built.polarizer.angle_deg, 0.2);
  EXPECT_NEAR(found.polarizer.min_transmittance, built.polarizer.min_transmittance, 0.005);
}

/// Of a board in a known state, through these stages: the RMS over pixels and bands.
double error_on_board(const Lab& lab, const std::string& stages) {
  const auto found =
      run(cat(lab.camera,
              "scene=white polarization=1,0.3,-0.4,0.2 noise=0.002 num-buffers=1 truth-location=truth.hdr ! ", stages));
  return rms_difference(found.frames.at(0), read_as_cube("truth.hdr"), true);
}

SPI_TEST(lenslets_are_found_to_a_tenth_of_a_pixel_with_no_first_guess) {
  for (const int copy : {1, 2, 3}) {
    write_wide_lenslet_rig();
    if (copy == 3) {
      edit_rig([](Instrument& rig) {
        rig.sensor->size = {901, 700};
        rig.lenslets = {6, 7, 111.3, -8.2, 102};
        rig.bands = {520, 750, 24};
      });
    }
    const Lab lab(copy);
    lab.capture("flat", "scene=white polarization=1,0.2,0,0.1");
    // The chart is a poor target: its colours differ, and its edges lie two pixels apart.
    lab.capture("print", copy == 3 ? "" : "scene=texture", 1);
    expect_in(calibrate("lenslets --flat flat --texture print -o grid.toml"), "Residual");
    const auto built = load_instrument("built.toml");
    const auto found = *load_instrument("grid.toml").lenslets;
    EXPECT(found.rows == built.lenslets->rows && found.columns == built.lenslets->columns &&
           found.subimage_px == built.lenslets->subimage_px - 2);
    const auto size = sensor_size(built);
    const auto [corners, wanted] = std::pair(corners_on(size, found), corners_on(size, *built.lenslets));
    for (std::size_t index = 0; index < corners.size(); ++index) {
      if (wanted[index].imag() < 0 || wanted[index].imag() + found.subimage_px > size[1]) continue;
      const auto miss = corners[index] - std::complex(1.0, 1.0) - wanted[index];
      EXPECT_NEAR(std::max(std::abs(miss.real()), std::abs(miss.imag())), 0, copy == 3 ? 0.25 : 0.1);
    }
  }
  expect_in(calibrate("lenslets --flat flat --texture flat -o no.toml", 1), "fine gray detail");
  expect_in(calibrate("lenslets --flat dark --texture print -o no.toml", 1), "no square grid");
  EXPECT(!std::filesystem::exists("no.toml") && std::filesystem::exists("grid.png"));
}

SPI_TEST(uncalibrated_captures_become_a_right_stokes_cube) {
  write_wide_lenslet_rig();
  write_file("parts.toml",
             "[sensor]\nsaturation_level = 65000\n[lenslets]\nrows = 2\ncolumns = 2\npitch_px = 50\nsubimage_px = 48\n"
             "[bands]\nfirst_nm = 425\nlast_nm = 845\ncount = 64\n" +
                 bench::plates_text(two_plates),
             false);
  const Lab lab(4);
  lab.capture("white", "scene=white polarization=1,-0.2,0.1,0.1", 16);
  lab.capture("print", "scene=texture");
  lab.capture_lines();
  lab.capture_states({"0", "60", "120", "right"});
  calibrate("lenslets -i parts.toml --flat white --texture print -o grid.toml");
  calibrate(cat("filter -i grid.toml --white white -o filter.toml", line_captures));
  expect_same_dispersion("filter.toml");
  calibrate("modulator -i filter.toml 0 60 120 right -o found.toml");
  expect_same_plates("found.toml");
  EXPECT(load_instrument("found.toml").sensor->levels.saturation == 65000);
  EXPECT_NEAR(error_on_board(lab, "remap instrument=found.toml dark=dark white=white ! stokesdemod"), 0, 0.01);
  EXPECT(error_on_board(lab, "remap ! stokesdemod") > 0.1);

  calibrate("modulator -i filter.toml --rows 2 0 60 120 right -o rows.toml");
  EXPECT(load_instrument("rows.toml").modulator->measured->varies_over_field());
  // Rows measured in so small a picture are 2% off from band to band, and S0 follows them.
  EXPECT_NEAR(error_on_board(lab, "remap instrument=rows.toml dark=dark white=white ! stokesdemod"), 0, 0.04);

  expect_in(calibrate("modulator -i filter.toml 0 60 -o no.toml", 1), "Capture a polarizer");
  expect_in(calibrate("modulator -i filter.toml 0 0=0/1.tif 180=0/2.tif -o no.toml", 1), "Capture a polarizer");
  expect_in(calibrate("modulator -i filter.toml 0 120=60 60=120 right -o no.toml", 1), "label");
  expect_in(calibrate("modulator -i filter.toml --rows 1 0 60 120 -o no.toml", 1), "circular");
  expect_in(calibrate("filter -i grid.toml 488 808 -o no.toml", 1), "three or more");
  expect_in(calibrate("filter -i filter.toml hg 488 -o no.toml", 1), "cover only");
  expect_in(calibrate("filter -i grid.toml hg 488 636=632.8 720/10=pass 808 -o no.toml", 1),
            "Check each one's wavelength");
  EXPECT(!std::filesystem::exists("no.toml"));
}

SPI_TEST(plates_are_found_from_cubes_too) {
  for (const auto& plates : {two_plates, std::vector<std::array<double, 2>>{{0.6, 22.5}}}) {
    write_wide_lenslet_rig();
    edit_rig([&](Instrument& rig) { rig.modulator = parse_instrument(bench::plates_text(plates)).modulator; });
    const Lab lab(5);
    for (const int angle : {0, 45, 90, 135}) {
      run(cat(lab.camera, "scene=white num-buffers=1 polarization=", angle,
              " ! remap instrument=built.toml dark=dark ! cubesink overwrite=true location=", angle, ".hdr"));
    }
    shell("gst-spi calibrate modulator -i rig.toml 0.hdr 45.hdr 90.hdr 135.hdr -o found.toml --overwrite");
    expect_same_plates("found.toml");
  }
}

SPI_TEST(a_slit_spectrograph_is_calibrated_and_measures) {
  write_slit_rig();
  write_file("parts.toml", "[bands]\nfirst_nm = 430\nlast_nm = 830\ncount = 201\n" + bench::plates_text(two_plates),
             false);
  const Lab lab(6);
  lab.capture_lines();
  lab.capture("white", "scene=white polarization=1,0,0.25,0");
  lab.capture_states({"0", "45", "90", "135"});
  calibrate(cat("filter -i parts.toml -o slit.toml", line_captures));
  expect_same_dispersion("slit.toml");
  calibrate("modulator -i slit.toml 0 45 90 135 -o found.toml");
  expect_same_plates("found.toml");
  EXPECT_NEAR(error_on_board(lab, "remap instrument=found.toml dark=dark white=white ! stokesdemod"), 0, 0.01);
}

SPI_TEST(a_calibrated_mosaic_has_a_fifth_of_the_error) {
  for (const auto& [pattern, color] :
       {std::pair("90,45,135,0", "mono"), {"0,90,45,135", "mono"}, {"45,0,135,90", "grbg+1+1"}}) {
    write_file(
        "rig.toml",
        cat("[sensor]\nwidth = 301\nheight = 202\n[mosaic]\npattern = \"", pattern, "\"\ncolor = \"", color, "\""),
        true);
    const Lab lab(7);
    for (const int angle : {0, 30, 60, 90, 120, 150})
      lab.capture(cat(angle), cat("scene=white polarization=", angle), 16);
    calibrate("mosaic 0 30 60 90 120 150 -o camera.toml");
    EXPECT(load_instrument("camera.toml").mosaic == load_instrument("rig.toml").mosaic);
    const auto error = [&](const std::string& state, double degree, const std::string& options) {
      const auto found = run(cat(lab.camera, "scene=white noise=0 num-buffers=1 polarization=", state,
                                 " ! polardemosaic dark=dark ", options, " ! stokesmap"));
      const auto& format = found.frames.at(0).format;
      return rms_difference(
          found.frames[0], cube_of(format.width, format.height, 1, format.bands, [&](int, int, int) { return degree; }),
          true);
    };
    for (const auto& [state, degree] : {std::pair("1,0.3,-0.4,0", 0.5), {"1,0,0.9,0", 0.9}, {"1,-0.1,0,0", 0.1}})
      EXPECT_NEAR(error(state, degree, "instrument=camera.toml") / error(state, degree, ""), 0, 0.2);
  }
  expect_in(calibrate("mosaic 0 30 60 -o no.toml", 1), "four or more");
  expect_in(calibrate("mosaic 0 30 60 120=90 90=120 150 -o no.toml", 1), "Check");
  expect_refusal("spisrc instrument=imx250mzr ! polardemosaic instrument=camera.toml", "calibrate again");
  shell("echo >>camera-pixels.tif");
  expect_refusal("spisrc instrument=camera.toml ! polardemosaic", "not the pixel calibration");
}

}  // namespace
}  // namespace spi::test
