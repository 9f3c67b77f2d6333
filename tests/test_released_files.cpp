// Files as each release wrote them must open whole, for good. released/README.md says how they were made.
#include <opencv2/imgcodecs.hpp>

#include "common/caps.hpp"
#include "process.hpp"
#include "rigs.hpp"

namespace spi::test {
namespace {

using gst::Ref;

void copy_released_files() { std::filesystem::copy(source_root / "tests/released/0.2.0", "."); }

Format format_from(const std::string& source) { return run(source).frames.at(0).format; }

SPI_TEST(recordings_of_0_2_give_the_caps_stamps_and_bytes_that_they_gave_then) {
  copy_released_files();
  const auto streams = read_text("streams.tsv");
  EXPECT(lines_of(streams).size() == 11);
  for (const auto line : lines_of(streams)) {
    const auto cells = split(line, "\t");
    const auto& source = cells.at(0);
    const auto frame = std::move(run(source).frames.at(0));
    expect(cat(frame.stamp.number, " ", frame.stamp.time.value(), " ", frame.stamp.duration.value()) == cells.at(1),
           source + ": stamp");
    run(source + " ! filesink location=bytes");
    expect_in(shell("sha1sum bytes"), cells.at(2));

    const Ref<GstCaps> then(gst_caps_from_string(cells.at(3).c_str()));
    GstStructure* fields = gst_caps_get_structure(then.get(), 0);
    // An instrument's text may be spelt otherwise.
    const char* instrument = gst_structure_get_string(fields, "spi-instrument");
    expect(parse_instrument(instrument) == parse_instrument(frame.format.instrument), source + ": instrument");
    gst_structure_remove_fields(fields, "spi-instrument", "colorimetry", "multiview-mode", nullptr);
    expect(gst_caps_is_subset(gst::caps_of(frame.format).get(), then.get()), source + ": caps");
  }
}

SPI_TEST(recordings_of_0_2_get_their_typed_provenance) {
  copy_released_files();
  const Provenance remapped{.simulated = true, .remapped_by = Remapping::lenslets};
  EXPECT(format_from("cubesrc location=bands.hdr").provenance == remapped);
  EXPECT(format_from("filesrc location=bands.gdp ! gdpdepay").provenance == remapped);
  EXPECT(format_from("cubesrc location=referenced.npy").provenance ==
         Provenance{.simulated = true, .white_referenced = true, .remapped_by = Remapping::lenslets});
  EXPECT(format_from("cubesrc location=dolp.hdr").provenance ==
         Provenance{.simulated = true, .dark_subtracted = true, .white_referenced = true, .assumed = true});
  EXPECT(format_from("cubesrc location=despeckled.npy").provenance.despeckled_by.starts_with("built-in speckle "));
  std::filesystem::remove("frame-png.json");
  EXPECT(format_from("spisrc location=frame-png.png").provenance.simulated);
  // An old cube of readings gives what its frame gives today.
  const auto today = run("spisrc location=frame-tiff.tif ! remap ! stokesdemod");
  for (const char* source : {"cubesrc location=bands.hdr", "filesrc location=bands.gdp ! gdpdepay"})
    EXPECT_NEAR(rms_difference(run(cat(source, " ! stokesdemod")).frames.at(0), today.frames.at(0)), 0, 1e-3);
}

SPI_TEST(instruments_and_calibrations_of_0_2_open_whole) {
  copy_released_files();
  // Each line stands in what is written of it today, too.
  for (const char* name : {"lenslets.toml", "slit.toml", "measured.toml", "camera.toml"}) {
    const auto today = text_of(load_instrument(name));
    const auto then = read_text(name);
    for (const auto line : lines_of(then)) {
      if (line.starts_with("pixels =") || line.starts_with("rows = \"")) continue;
      expect_in(today, std::string(line));
    }
  }
  const auto rows = load_instrument("measured.toml").modulator.value().measured.value().table();
  EXPECT(rows.size() == lines_of(read_text("measured-rows.csv")).size() - 1);
  const auto angles =
      run("spisrc location=camera-45.png ! polardemosaic instrument=camera.toml ! stokesmap quantity=aolp");
  EXPECT(angles.frames.at(0).format.has_note("pixels calibrated"));
  EXPECT_NEAR(rms_difference(angles.frames[0], cube_of(24, 20, 1, 1, [](int, int, int) { return 45; }), true), 0, 0.3);
}

SPI_TEST(a_model_of_0_2_draws_the_picture_that_it_drew_then) {
  need_networks();
  copy_released_files();
  run("spisrc location=rig-frame.png ! polardemosaic ! tsmpn model=rig.safetensors legend=false ! cubesink "
      "location=now.png");
  const auto then = cv::imread("rig-picture.png", cv::IMREAD_UNCHANGED);
  // Some processors compute in bfloat16.
  EXPECT_NEAR(cv::norm(cv::imread("now.png", cv::IMREAD_UNCHANGED), then, cv::NORM_RELATIVE | cv::NORM_L2), 0, 0.02);
}

}  // namespace
}  // namespace spi::test
