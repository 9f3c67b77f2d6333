// What code acts on is typed, and notes are for readers.
#include "base/text_table.hpp"
#include "common/caps.hpp"
#include "rigs.hpp"

namespace spi::test {
namespace {

/// A value in every field that these media have.
Format full_format(Media media) {
  Format format;
  format.media = media;
  format.width = 6;
  format.height = 4;
  format.rate = {25, 2};
  if (media == Media::video) {
    format.pixels = Pixels::gray16_le;
    format.levels = {12, 0.0, 4000.5};
    format.pattern = "0,45,90,135";
    format.color = "grbg";
    format.sensor_size = {6, 4};
  } else {
    format.bands = 2;
    format.components = media == Media::stokes ? 4 : 1;
    format.quantity = media == Media::stokes ? "intensity" : "dolp";
    format.wavelengths = {500.25, 600};
    format.fwhm = {3, 4};
    format.band_names = {"a", "b c"};
    format.unseen = {{0, 0.6, -0.8, 0}};
    format.white = {0.5, 0.25};
    format.regions = "a=1,1,2,2";
  }
  format.instrument = "[sensor]\n";
  format.provenance = {true, true, true, true, true, Remapping::slit, "rig, 2.safetensors 12345678"};
  format.notes = {"lossy", "poor-fit"};
  return format;
}

SPI_TEST(caps_and_files_carry_the_same_fields) {
  for (const auto media : {Media::video, Media::spectral, Media::stokes}) {
    const auto format = full_format(media);
    const auto text = adopt(gst_caps_to_string(gst::caps_of(format).get()));
    EXPECT(gst::format_of(gst::Ref<GstCaps>(gst_caps_from_string(text.c_str())).get()) == format);
    StoredFrame frame(format);
    std::fill_n(frame.planes[0], frame.strides[0] * format.height, 0);
    for (const std::string name : {"a.tif", media == Media::video ? "b.png" : "b.hdr"}) {
      write_frame(name, frame, true);
      expect(
          run(cat(media == Media::video ? "spisrc" : "cubesrc", " location=", name)).frames.at(0).format ==
              [&] {
                auto restored = format;
                // spisrc writes the instrument afresh.
                if (media == Media::video) restored.instrument = text_of(parse_instrument(format.instrument));
                return restored;
              }(),
          cat(name, " of media ", static_cast<int>(media)));
    }
  }
}

SPI_TEST(no_note_steers_an_element) {
  auto frame = gray_frame(16, 16, [](int, int) { return 9000; });
  frame.format.notes = {"lossy", "simulated", "white-referenced", "despeckled by anything"};
  const auto result = Harness("polardemosaic").process(frame);
  EXPECT(result.format.notes == frame.format.notes && result.format.provenance == Provenance());
  frame.format.notes = {};
  frame.format.provenance.lossy = true;
  Harness refusing("polardemosaic");
  EXPECT(refusing.push(frame) == GST_FLOW_ERROR);
  expect_in(refusing.said(), "lossy");
}

SPI_TEST(a_remapped_cube_is_known_as_one_however_its_wavelengths_are_typed) {
  write_lenslet_rig();
  const model::Row state{1, 0.48, 0, 0.64};
  std::map<double, double> counts;
  const auto frame = lenslet_frame(rig_grid, [&](double, double, double nm) {
    if (!counts.contains(nm))
      counts[nm] = 50000 * model::reading(model::modulator_row({{0.3, 0}, {0.6, 45}}, nm), state);
    return counts[nm];
  });
  auto cube = Harness("remap instrument=rig.toml").process(frame);
  EXPECT(cube.format.provenance.remapped_by == Remapping::lenslets);
  write_frame("bands.hdr", cube, false);
  std::vector<std::string> typed;
  for (const double nm : cube.format.wavelengths) typed.push_back(TextTable::fixed(nm, 2));
  const auto widest_miss = [&](const std::string& name) {
    const auto degrees = run(
        cat("cubesrc location=", name, " wavelengths=", join(typed, ","), " ! stokesdemod ! stokesmap quantity=dop"));
    float widest = 0;
    // The outermost rows are interpolated from beyond the sub-images' edges.
    for (int band = 16; band < 56; ++band) {
      for (int y = 2; y < 46; ++y)
        widest = std::max(widest, std::abs(degrees.frames.at(0).cube().row(band, y)[24] - 0.8F));
    }
    return widest;
  };
  EXPECT_NEAR(widest_miss("bands.hdr"), 0, 0.003);
  // The same readings, from some other spectrometer, are taken as they are.
  cube.format.provenance.remapped_by = Remapping::none;
  write_frame("other.hdr", cube, false);
  EXPECT_NEAR(widest_miss("other.hdr"), 0.5, 0.47);

  cube.format.provenance.remapped_by = Remapping::lenslets;
  cube.format.height -= 1;
  write_frame("cropped.hdr", cube, false);
  expect_refusal("cubesrc location=cropped.hdr ! stokesdemod", "Use the whole cube");
}

SPI_TEST(a_verdict_comes_and_goes_through_gdppay) {
  const auto scene = bench::make_scene({.side = 64});
  const auto told = bench::plates_text(two_plates);
  Harness harness("stokesdemod ! gdppay ! gdpdepay ! stokesprobe ! stokesmap");
  for (const bool wrong : {false, true, false}) {
    auto readings = readings_of(scene, wrong ? bench::plates_text({{0.5, 0}, {1, 45}}) : told, 0.02, told);
    EXPECT(harness.process(readings).format.has_note("poor-fit") == wrong);
  }
}

}  // namespace
}  // namespace spi::test
