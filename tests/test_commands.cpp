#include <opencv2/imgcodecs.hpp>

#include "calibrate/design/optimizer.hpp"
#include "optics/unseen.hpp"
#include "process.hpp"
#include "rigs.hpp"

namespace spi::test {
namespace {

SPI_TEST(every_command_has_examples_and_conventional_exit_codes) {
  std::vector<std::string> commands{"",
                                    "design",
                                    "score",
                                    "calibrate",
                                    "calibrate lenslets",
                                    "calibrate filter",
                                    "calibrate modulator",
                                    "calibrate mosaic"};
  if (has_networks()) commands.emplace_back("train");
  for (const auto& command : commands) {
    expect_in(shell(cat("gst-spi ", command, " --help")), "Example");
    shell("gst-spi " + command, 2);
  }
  expect_in(shell("gst-spi --version"), SPI_VERSION);
  expect_in(shell("gst-spi design absent.toml", 1), "neither a file nor a built-in");
}

SPI_TEST(score_pairs_folders_and_prints_csv) {
  for (const std::string folder : {"found", "true"}) {
    std::filesystem::create_directory(folder);
    cv::imwrite(folder + "/a, b.png", cv::Mat(9, 9, CV_8U, folder == "true" ? 0 : 51));
  }
  expect_in(shell("gst-spi score found true --csv"), "file,PSNR,SSIM,PCC,MSE,compared\n\"a, b.png\",13.979");
  cv::imwrite("true/alone.png", cv::Mat(9, 9, CV_8U, 1));
  expect_in(shell("gst-spi score found true", 1), "alone.png");
}

SPI_TEST(design_agrees_with_closed_forms) {
  const auto paper = load_instrument("mini-orrisp");
  const Assessment one(*paper.modulator, Sampled(paper, 0), 0.01);
  EXPECT(one.unseen.size() == 1 && describe(one.unseen[0]) == "S0 - S1 - S2");
  // The fringes' true amplitude, which is sin 45° / 2 in narrow bands.
  for (Index band = 8; band < 72; band += 9)
    EXPECT_NEAR(
        one.contrast[band],
        std::hypot((one.rows(band, 1) - one.rows(band, 2)) / std::sqrt(2), one.rows(band, 3)) / std::sqrt(0.125), 0.01);
  const auto& plate = paper.modulator->retarders[0];
  EXPECT_NEAR(one.per_fringe[30], 2 / (plate.waves(one.bands.nm[29]) - plate.waves(one.bands.nm[31])), 0.01);
  // Many narrow fringes make the four columns orthogonal, with mean squares of 1/4, 1/8, 1/16 and 1/16.
  const auto thick = load_instrument(
      "", "[bands]\nfirst_nm = 500\nlast_nm = 700\ncount = 400\n" + bench::plates_text({{3, 0}, {6, 45}}));
  const Assessment two(*thick.modulator, Sampled(thick, 0), 0.01);
  for (int component = 0; component < 4; ++component)
    EXPECT_NEAR(two.mean_noise[component] / (0.01 / 20), std::sqrt(std::array{4, 8, 16, 16}[component]), 0.1);
  expect_in(shell("gst-spi design mini-orrisp --plot a.png"), "Rank 3 of 4");
  // Half the first plate's retardation: 0.25 mm of quartz, whose group birefringence is 0.0101 in the red.
  expect_in(shell("gst-spi design mini-orrisp-dual"), "these plates follow: 12");
  expect_in(shell("gst-spi design imx250mzr"), "Unseen: S3");
  EXPECT(cv::imread("a.png").cols > 1000);
}

SPI_TEST(proposed_plates_reconstruct_better_than_poor_ones) {
  write_lenslet_rig();
  edit_rig([](Instrument& rig) {
    rig.filter->fwhm_fraction = 0.03;
    rig.modulator = parse_instrument(bench::plates_text({{0.12, 0}, {0.24, 45}})).modulator;
  });
  std::filesystem::rename("rig.toml", "thin.toml");
  expect_in(shell("gst-spi design thin.toml --optimize -o best.toml"), "Rank 4");
  expect_in(shell("gst-spi design thin.toml --optimize --plates 1 -o one.toml"), "Rank 3");
  expect_in(shell("gst-spi design thin.toml --optimize -o thin.toml --overwrite", 1), "is the instrument that is read");
  const auto error = [](const std::string& name) {
    const auto found =
        run(cat("spisrc num-buffers=1 instrument=", name, ".toml truth-location=", name, ".hdr ! remap ! stokesdemod"));
    return rms_difference(found.frames.at(0), read_as_cube(name + ".hdr"));
  };
  EXPECT(error("best") < 0.7 * error("thin") && std::isfinite(error("one")));
}

}  // namespace
}  // namespace spi::test
