#include <opencv2/imgcodecs.hpp>

#include "launch.hpp"
#include "rigs.hpp"

namespace spi::test {
namespace {

const Path root = SPI_SOURCE_ROOT;

SPI_TEST(every_launch_script_runs) {
  write_lenslet_rig();
  std::filesystem::create_directories("raw");
  std::filesystem::create_directories("views");
  run("spisrc instrument=rig.toml num-buffers=2 ! videoconvert ! video/x-raw,format=GRAY16_BE ! pngenc ! multifilesink "
      "location=raw/%03d.png");
  run("spisrc instrument=rig.toml num-buffers=1 ! remap ! cubesink location=vendor.hdr");
  for (const int angle : {0, 90}) cv::imwrite(cat("views/", angle, ".png"), cv::Mat(24, 32, CV_8U, 150 - angle));
  g_setenv("SINK", "fakesink", TRUE);

  // Each script with its arguments, and the file that it must leave.
  const std::tuple<std::string, std::string, std::string> jobs[] = {
      {"live-spectropolarimeter.sh", "instrument=rig.toml num-buffers=2", "."},
      {"live-aolp.sh", "instrument=imx250mzr num-buffers=2", "."},
      {"record-video.sh", "scene.mp4 instrument=rig.toml num-buffers=2", "scene.mp4"},
      {"frames-to-cubes.sh", "raw/%03d.png rig.toml scene-%05d.hdr", "scene-00001.img"},
      {"cube-to-picture.sh", "vendor.hdr rig.toml scene.png", "scene.png"},
      {"mosaic-to-dolp.sh", "views/0.png dolp.tif", "dolp.tif"},
      {"dehaze.sh", "views 0,90 clear.png", "clear.png"},
      {"despeckle-and-reconstruct.sh", "whole.png instrument=rig.toml", "whole.png"},
      {"see-through.sh", "builtin scene=ground-glass num-buffers=2", "."},
      {"demo.sh", "demo", "demo/spectropolarimeter.mp4"}};
  for (const auto& [script, arguments, made] : jobs) {
    bench::run(cat("'", (root / "launch" / script).string(), "' ", arguments));
    expect(std::filesystem::exists(made), made);
  }
  EXPECT(std::distance(std::filesystem::directory_iterator(root / "launch"), {}) == std::ssize(jobs));
  expect_in(bench::run("gst-launch-1.0 -v filesrc location=scene.mp4 ! qtdemux ! fakesink").output,
            "profile=(string)high,");
}

SPI_TEST(score_pairs_folders_and_prints_csv) {
  for (const std::string folder : {"found", "true"}) {
    std::filesystem::create_directory(folder);
    cv::imwrite(folder + "/a, b.png", cv::Mat(9, 9, CV_8U, folder == "true" ? 0 : 51));
  }
  expect_in(bench::run("gst-spi score found true --csv").output,
            "file,PSNR,SSIM,PCC,MSE,compared\n\"a, b.png\",13.979");
  cv::imwrite("true/alone.png", cv::Mat(9, 9, CV_8U, 1));
  expect_in(error_from([] { pair_files("found", "true"); }), "alone.png");
}

}  // namespace
}  // namespace spi::test
