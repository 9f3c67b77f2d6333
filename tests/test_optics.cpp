#include "instrument/instrument.hpp"

#include <random>
#include "forward_model.hpp"
#include "instrument/editing.hpp"
#include "optics/unseen.hpp"
#include "scenes.hpp"
#include "support.hpp"

namespace spi::test {
namespace {

Bands narrow(const Vector& nm) { return {nm, Vector::Zero(nm.size())}; }
Modulator modulator_of(const std::string& text) { return *load_instrument("", text).modulator; }

SPI_TEST(one_retarder_gives_the_papers_equation_7) {
  const auto modulator = modulator_of(bench::plates_text({{1.1, 17}}) +
                                      "[modulator.polarizer]\nmax_transmittance = 0.9\nmin_transmittance = 0.02");
  for (const double nm : {400.0, 532.0, 850.0}) {
    const double delta = 2 * M_PI * modulator.retarders[0].waves(nm);
    const double angle = radians(17);
    const Eigen::RowVector4d paper(
        0.92, 0.88 * (std::pow(std::cos(2 * angle), 2) + std::pow(std::sin(2 * angle), 2) * std::cos(delta)),
        0.88 * std::pow(std::sin(delta / 2), 2) * std::sin(4 * angle), -0.88 * std::sin(2 * angle) * std::sin(delta));
    EXPECT_NEAR((modulator.measurement_matrix(narrow(Vector::Constant(1, nm))) - paper / 2).norm(), 0, 1e-12);
  }
}

SPI_TEST(crystals_have_their_textbook_birefringence_at_the_sodium_line) {
  const double wanted[] = {0.0091, 0.172, 0.0118, 0.0081};
  for (int index = 0; index < 4; ++index)
    EXPECT_NEAR(materials()[index].birefringence(589.3), wanted[index], 0.015 * wanted[index]);
}

SPI_TEST(a_quarter_wave_plate_turns_positive_s3_into_45_degrees) {
  EXPECT_NEAR(
      (Retarder{0, nullptr, 0, 0, 0.25}.mueller(500) * Eigen::Vector4d(1, 0, 0, 1) - Eigen::Vector4d(1, 0, 1, 0))
          .norm(),
      0, 1e-12);
}

SPI_TEST(wide_bands_weaken_fringes_as_a_gaussian_does) {
  const auto modulator = modulator_of(bench::plates_text({{1.1, 45}}));
  for (const auto& [nm, contrast] : {std::pair(400.0, 0.015), std::pair(550.0, 0.17), std::pair(850.0, 0.52)}) {
    const Matrix row = modulator.measurement_matrix({Vector::Constant(1, nm), Vector::Constant(1, 0.035 * nm)});
    EXPECT_NEAR(2 * std::hypot(row(0, 1), row(0, 3)), contrast, 0.01);
  }
}

SPI_TEST(one_retarder_has_rank_3_at_any_angle_and_two_have_rank_4) {
  const auto bands = narrow(Vector::LinSpaced(100, 400, 850));
  for (const double degrees : {10.0, 22.5, 35.0}) {
    const Matrix rows = modulator_of(bench::plates_text({{1.1, degrees}})).measurement_matrix(bands);
    const auto unseen = unseen_directions(rows);
    EXPECT(unseen.size() == 1);
    EXPECT_NEAR((rows * Eigen::Vector4d(unseen[0].data())).norm(), 0, 1e-6);
    if (degrees != 22.5) continue;
    EXPECT(describe(unseen[0]) == "S0 - S1 - S2");
    EXPECT(describe(seen_combinations(unseen)[0]) == "S0 + 0.5 S1 + 0.5 S2");
    expect_in(error_from([&] { completion_for(unseen, Assumption::none); }),
              "assume = \"least-polarized\" or \"zero-s1\" or \"zero-s2\"");
    const Eigen::Vector4d state(1, 0.5, 0, 0.2);
    EXPECT_NEAR(
        (completion_for(unseen, Assumption::zero_s2).projection * (state + Eigen::Vector4d(unseen[0].data())) - state)
            .norm(),
        0, 1e-9);
  }
  EXPECT(
      unseen_directions(load_instrument("mini-orrisp-dual").modulator->measurement_matrix({bands.nm, 0.035 * bands.nm}))
          .empty());
}

SPI_TEST(instrument_mistakes_name_the_file_line_and_key) {
  const std::pair<const char*, const char*> mistakes[] = {
      {"[sensor]\nwidht = 4", "rig.toml:2: sensor.widht is an unknown key"},
      {"[sensor]\nwidth = \"wide\"\nheight = 4", "rig.toml:2: sensor.width must be a whole number"},
      {"[bands]\nfirst_nm = 0.4\nlast_nm = 0.8\ncount = 9", "rig.toml:2: bands.first_nm"},
      {"\n[filter]\nfirst_row_nm = 400", "rig.toml:2: filter.last_row_nm is missing"},
      {"[modulator.retarder]\nangle_deg = 0", "double brackets"},
      {"[[modulator.retarder]]\nangle_deg = nan", "rig.toml:2: modulator.retarder.angle_deg"},
      {"[modulator]\nassume = \"best\"", "least-polarized"},
      {"[mosaic]\npattern = \"0,45,90,90\"", "rig.toml:2: mosaic.pattern"},
      {"[modulator]\nrows = \"absent.csv\"", "absent.csv does not exist"},
      {"version = 2", "Upgrade"},
      {"[sensor\n", "rig.toml:1"}};
  for (const auto& [text, complaint] : mistakes) {
    write_file("rig.toml", text, true);
    expect_in(error_from([] { load_instrument("rig.toml"); }), complaint);
  }
  expect_in(error_from([] { load_instrument("mini-orisp"); }), "mini-orrisp-dual");
}

SPI_TEST(a_later_instrument_replaces_only_its_tables_however_it_was_saved) {
  write_file("plates.toml",
             "\xEF\xBB\xBF[[modulator.retarder]]\r\nmaterial = \"MgF2\"\r\nthickness_mm = 2\r\nangle_deg = 45\r\n",
             true);
  const auto merged = load_instrument("plates.toml", text_of(load_instrument("mini-orrisp")));
  EXPECT(merged.lenslets->pitch_px == 405.405);
  EXPECT(merged.modulator->retarders.size() == 1 && merged.modulator->assume == Assumption::none);
  EXPECT_NEAR(merged.modulator->retarders[0].tolerance_mm, 0.06, 1e-12);
  EXPECT(parse_instrument(text_of(merged)) == merged);
}

SPI_TEST(the_measurement_matrix_agrees_with_jones_calculus) {
  std::mt19937 random(2);  // NOLINT(cert-msc32-c,cert-msc51-cpp): repeatable
  std::uniform_real_distribution<double> any;
  for (int trial = 0; trial < 60; ++trial) {
    std::vector<std::array<double, 2>> plates(1 + trial % 3);
    for (auto& plate : plates) plate = {0.1 + any(random), std::round(3600 * any(random)) / 10 - 180};
    const auto text = bench::plates_text(plates);
    const double nm = 400 + 600 * any(random);
    const double fwhm = trial % 2 * 0.04 * nm * any(random);
    const Matrix found = modulator_of(text).measurement_matrix({Vector::Constant(1, nm), Vector::Constant(1, fwhm)});
    const auto wanted = model::modulator_row(model::plates_in(text), nm, fwhm);
    for (int component = 0; component < 4; ++component) EXPECT_NEAR(found(0, component), wanted[component], 2e-4);
  }
}

SPI_TEST(an_instruments_text_reads_back_as_the_same_structs) {
  write_file("rows.csv", "nm,m0,m1,m2,m3\n400,.5,.1,0,0\n500,.5,0,.1,0\n600,.5,0,0,.1\n700,.5,-.1,0,0\n", false);
  write_file("measured.toml",
             "[modulator]\nrows = 'rows.csv'\n[mosaic]\npixels = 'a \"b\" %s.tif'\npixels_crc32 = 4000000000", false);
  write_file(
      "slit.toml",
      "[sensor]\nblack_level = 3.5\n[spectrograph]\nfirst_column_nm = 900\nbetween_nm = [700.1]\nlast_column_nm = 400\n"
      "fwhm_nm = 3\nsmile_px = -1\n[[modulator.retarder]]\nretardance_waves = 0.25\nangle_deg = 3\n"
      "[modulator.polarizer]\nmin_transmittance = 0.01",
      false);
  for (const char* name : {"mini-orrisp", "mini-orrisp-dual", "imx250myr", "measured.toml", "slit.toml", ""}) {
    const auto instrument = load_instrument(name);
    expect(parse_instrument(text_of(instrument)) == instrument, name);
  }
  expect_in(error_from([] { with_sensor_size({}, {0, 5}); }), "sensor.width");
}

}  // namespace
}  // namespace spi::test
