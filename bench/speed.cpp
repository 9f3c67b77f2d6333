// Times every element and command as users call them, beside OpenCV doing the same job or the cost of touching the
// memory once. Run it on an idle machine.
#include <glib.h>

#include <iostream>
#include <map>

#include "base/text_table.hpp"
#include "baselines.hpp"
#include "instrument/editing.hpp"
#include "launch.hpp"

namespace spi::bench {
namespace {

const auto fixed = TextTable::fixed;

std::string mosaic(int width, int height, const char* color = "mono") {
  const auto name = cat(color, width, ".toml");
  write_file(
      name,
      cat("[sensor]\nwidth = ", width, "\nheight = ", height, "\nbit_depth = 8\n[mosaic]\ncolor = \"", color, "\"\n"),
      true);
  return "instrument=" + name;
}

/// The paper's camera, with sub-images of another size.
std::string lenslets(int side) {
  const auto name = cat("lenslets", side, ".toml");
  const double pitch = side + 5.405;
  auto camera = with_sensor_size(load_instrument("mini-orrisp-dual"), {static_cast<int>(std::lround(12 * pitch)),
                                                                       static_cast<int>(std::lround(7.972 * pitch))});
  camera.lenslets->pitch_px = pitch;
  camera.lenslets->subimage_px = side;
  write_file(name, text_of(camera), true);
  return "instrument=" + name;
}

std::string slit() {
  Instrument spectrograph;
  spectrograph.spectrograph = {.along_columns = true, .nm = {390, 860}, .fwhm_nm = {3}, .smile_px = 2};
  auto slit = merged(with_sensor_size(load_instrument("mini-orrisp-dual"), {1936, 1216}), spectrograph);
  slit.bands->count = 224;
  write_file("slit.toml", text_of(slit), true);
  return "instrument=slit.toml";
}

/// One simulated frame, repeated at no cost.
std::string frozen(const std::string& options) { return "spisrc num-buffers=1 " + options + " ! imagefreeze"; }

void capture(const std::string& name, const std::string& options) {
  launch(cat("spisrc num-buffers=1 overwrite=true ", options, " ! cubesink overwrite=true location=", name, ".tif"));
}

/// What keeps a child to AVX2: in our kernels, OpenCV and LibTorch.
std::string narrowed() {
  return cat("env LD_PRELOAD=", SPI_NARROW,
             " OPENCV_CPU_DISABLE=AVX512-SKX OPENCV_LOG_LEVEL=OFF ATEN_CPU_CAPABILITY=avx2 ONEDNN_MAX_CPU_ISA=AVX2 ");
}

struct Case {
  std::string name;
  std::string source;
  std::string stages;
  double megabytes;  // that it must read and write
  double baseline = NAN;
};

std::vector<Case> live_cases() {
  const auto mono = frozen(mosaic(2448, 2048));
  const auto color = frozen(mosaic(2448, 2048, "rggb"));
  const auto paper = frozen("");
  write_file("dump.raw", std::string(2448 * 2048 * 3 / 2 * 8, 'U'), true);
  launch("spisrc num-buffers=24 ! cubesink overwrite=true location=frame%d.tif");
  launch("spisrc location=frame%d.tif num-buffers=4 ! remap ! cubesink overwrite=true location=bands%d.hdr");
  const double remap = opencv_remap_seconds();
  const std::string chain = "remap ! stokesdemod ! stokesviz";
  const std::string to_aolp = "polardemosaic ! stokesviz view=aolp";
  std::vector<Case> cases{
      {"spisrc, simulating 16 MP", "spisrc", "", 31},
      {"spisrc, 16 MP from TIFF files", "spisrc location=frame%d.tif loop=true", "", 63},
      {"spisrc, unpacking 5 MP Mono12p",
       "spisrc location=dump.raw pixel-format=Mono12p width=2448 height=2048 loop=true", "", 17.5},
      {"cubesrc, 400x400x72 from ENVI", "cubesrc location=bands%d.hdr loop=true", "", 92},
      {"remap, 16 MP to 400x400x72", paper, "remap", 69, remap},
      {"remap, to 137x137x72", frozen(lenslets(137)), "remap", 8.1},
      {"remap, a slit's 2.4 MP to 1216x224", frozen(slit()), "remap", 5.8},
      {"remap ! stokesdemod", paper, "remap ! stokesdemod", 300},
      {chain, paper, chain, 490, remap},
      {"the same from a recording of the moving chart", "spisrc location=frame%d.tif loop=true", chain, 553, remap},
      {"the same at 137x137x72", frozen(lenslets(137)), chain, 57},
      {"remap ! stokesdemod for the slit", frozen(slit()), "remap ! stokesdemod", 11.3},
      {"remap ! stokesdemod ! stokesprobe", paper, "remap ! stokesdemod ! stokesprobe", 484},
      {"the same with three regions, to view=spectrum", paper,
       "remap ! stokesdemod ! stokesprobe regions=9,9,20,20;99,99,20,20;199,199,20,20 ! stokesviz view=spectrum", 351},
      {"polardemosaic, 5 MP", mono, "polardemosaic", 65},
      {"the same, method=bilinear", mono, "polardemosaic method=bilinear", 65},
      {"the same, method=superpixel", mono, "polardemosaic method=superpixel", 20},
      {"5 MP to an AoLP picture", mono, to_aolp, 145, opencv_aolp_seconds(2448, 2048)},
      {"the same, 0.3 MP", frozen(mosaic(642, 482)), to_aolp, 9, opencv_aolp_seconds(642, 482)},
      {"the same, 12 MP", frozen(mosaic(4112, 3008)), to_aolp, 358, opencv_aolp_seconds(4112, 3008)},
      {"the same, 5 MP color", color, to_aolp, 385},
      {"5 MP to the overview", mono, "polardemosaic ! stokesviz", 132},
      {"polardemosaic ! stokesmap, 5 MP", mono, "polardemosaic ! stokesmap", 145},
      {"polardemosaic ! stokesprobe, 5 MP", mono, "polardemosaic ! stokesprobe", 125},
      {"polardemosaic ! descatter, 5 MP", mono, "polardemosaic ! descatter", 130},
      {"the same, method=difference", mono, "polardemosaic ! descatter method=difference", 130},
      {"the same, method=dark-channel", mono, "polardemosaic ! descatter method=dark-channel", 90},
      {"the same in color", color, "polardemosaic ! descatter", 380},
      {"stokesfit, four frames of 5 MP", mono, "stokesfit", 80}};
  if (SPI_NETWORKS)
    cases.push_back({"polardemosaic ! despeckle ! tsmpn, 256x256", frozen("scene=ground-glass"),
                     "polardemosaic ! despeckle ! tsmpn", NAN});
  return cases;
}

void measure_live() {
  TextTable table{{{"Pipeline", "ms", "fps", "x OpenCV", "x memory", "AVX2, ms"}}};
  for (const auto& each : live_cases()) {
    const auto pipeline = each.stages.empty() ? each.source : each.source + " ! " + each.stages;
    const double seconds = seconds_per_frame(pipeline);
    table.rows.push_back({each.name, fixed(1e3 * seconds, 1), fixed(1 / seconds, 0), fixed(each.baseline / seconds, 1),
                          fixed(seconds / touching_seconds(each.megabytes), 1),
                          fixed(1e3 * seconds_per_frame(pipeline, narrowed()), 1)});
  }
  std::cout << table.aligned();
}

/// The captures that a flawed camera's calibration takes.
void capture_for_calibration(const std::string& camera, bool is_mosaic) {
  const auto flawed = camera + " flaws=1 built-location=built.toml scene=";
  for (const std::string scene : {"dark", "white", "chart"}) capture(scene, flawed + scene);
  for (const int angle : {0, 45, 90, 135}) capture(cat(angle), cat(flawed, "white polarization=", angle));
  if (is_mosaic) return;
  capture("texture", flawed + "texture");
  for (const std::string line : {"hg", "488", "633", "808"}) capture(line, cat(flawed, "lines lines=", line));
}

constexpr const char* calibrate_mosaic =
    "gst-spi calibrate mosaic --overwrite --dark dark.tif 0.tif 45.tif 90.tif 135.tif -o camera.toml";

void measure_references() {
  TextTable table{{{"Pipeline", "Plain, ms", "Calibrated, ms", "Share of the speed"}}};
  const auto compare = [&](const std::string& name, const std::string& first, const std::string& calibration,
                           const std::string& rest = "") {
    run("sync");  // files are slower to read while they are being written back
    std::array<double, 2> least{INFINITY, INFINITY};
    for (int round = 0; round < 4; ++round)
      least[round % 2] =
          std::min(least[round % 2], seconds_per_frame(cat(first, " ", round % 2 == 0 ? "" : calibration, " ", rest)));
    table.rows.push_back({name, fixed(1e3 * least[0], 1), fixed(1e3 * least[1], 1), fixed(least[0] / least[1], 2)});
  };
  const std::string source = "spisrc location=chart.tif ! imagefreeze ! ";
  const std::string references = "dark=dark.tif white=white.tif";
  capture_for_calibration(slit(), false);
  compare("remap, slit", source + "remap", "instrument=built.toml " + references);
  capture_for_calibration("", false);
  compare("remap, lenslets", source + "remap", "instrument=built.toml " + references);

  for (const char* name : {"dark", "white"})
    launch(cat("spisrc location=", name, ".tif ! remap ! cubesink overwrite=true location=", name, ".hdr"));
  launch("spisrc num-buffers=4 ! remap ! cubesink overwrite=true location=chart%d.hdr");
  compare("cubesrc", "cubesrc location=chart%d.hdr loop=true", "dark=dark.hdr white=white.hdr");
  for (const char* name : {"dark", "white"}) {
    auto header = read_text(cat(name, ".hdr"));
    write_file(cat(name, ".hdr"), header.append("\nlines = 100\n"), true);
  }
  compare("cubesrc, a line scanner's", "cubesrc location=chart%d.hdr loop=true", "dark=dark.hdr white=white.hdr");
  capture_for_calibration(mosaic(2448, 2048), true);
  run(calibrate_mosaic);
  compare("polardemosaic, references", source + "polardemosaic", references);
  compare("polardemosaic, pixels too", source + "polardemosaic", "instrument=camera.toml " + references);
  compare("the same to an AoLP picture", source + "polardemosaic", "instrument=camera.toml " + references,
          "! stokesviz view=aolp");
  std::cout << table.aligned();
}

using Jobs = std::vector<std::pair<std::string, std::string>>;

/// Whole commands on a camera with sub-images of this side, and on a mosaic of as many pixels as its cube has values.
std::vector<std::pair<std::string, Run>> run_commands(int side) {
  std::vector<std::pair<std::string, Run>> runs;
  const auto add = [&](const Jobs& jobs) {
    for (const auto& [name, command] : jobs)
      runs.emplace_back(name, command.starts_with("gst-") ? run(command) : launch(command));
  };
  const auto camera = lenslets(side);
  capture_for_calibration(camera, false);
  launch(cat("spisrc num-buffers=1 speckle=0.3 overwrite=true truth-location=truth.hdr ", camera,
             " ! remap ! cubesink overwrite=true location=speckled.hdr"));
  const std::string calibrate = "gst-spi calibrate ";
  const std::string options = " --overwrite --dark dark.tif -i built.toml -o found.toml ";
  const std::string cubes = "cubesrc location=bands.hdr ! ";
  const std::string to_file = " ! cubesink overwrite=true location=";
  add({{"gst-spi design --optimize", "gst-spi design built.toml --optimize --plot design.png --overwrite"},
       {"gst-spi calibrate lenslets", calibrate + "lenslets" + options + "--flat white.tif --texture texture.tif"},
       {"gst-spi calibrate filter", calibrate + "filter" + options + "hg.tif 488.tif 633.tif 808.tif"},
       {"gst-spi calibrate modulator", calibrate + "modulator" + options + "0.tif 45.tif 90.tif 135.tif"},
       {"a frame through remap with references, to ENVI",
        "spisrc location=chart.tif ! remap instrument=built.toml dark=dark.tif white=white.tif" + to_file +
            "bands.hdr"},
       {"stokesdemod, from ENVI to ENVI", cubes + "stokesdemod" + to_file + "stokes.hdr"},
       {"stokesdemod method=fourier", cubes + "stokesdemod method=fourier ! fakesink"},
       {"stokesdemod method=twist-sp", cubes + "stokesdemod method=twist-sp ! fakesink"},
       {"stokesdemod method=twist-tv", cubes + "stokesdemod method=twist-tv ! fakesink"},
       {"gst-spi score", "gst-spi score stokes.hdr truth.hdr"},
       {"20 frames recorded as TIFF", cat("spisrc num-buffers=20 ", camera, " ! queue", to_file, "raw%d.tif")}});
  if (SPI_NETWORKS)
    add({{"dipsp", cubes + "dipsp ! fakesink"}, {"despeckle", "cubesrc location=speckled.hdr ! despeckle ! fakesink"}});
  const auto sensor = mosaic(side * 6, side * 5);
  capture_for_calibration(sensor, true);
  launch(cat("spisrc num-buffers=1 ", sensor, to_file, "mosaic.png"));
  add({{"gst-spi calibrate mosaic", calibrate_mosaic},
       {"a mosaic PNG to a PNG picture",
        "spisrc location=mosaic.png ! polardemosaic ! stokesviz" + to_file + "picture.png"}});
  if (!SPI_NETWORKS) return runs;
  launch(cat("spisrc scene=ground-glass overwrite=true num-buffers=", side * side / 800, " training-location=shots",
             side, " ! fakesink"));
  add({{"gst-spi train, 20 steps", cat("gst-spi train shots", side, " --steps 20 --overwrite -o rig.safetensors")}});
  return runs;
}

void measure_commands() {
  TextTable table{{{"Command", "Small, s", "Large, s", "Time, large / small", "Large, MB", "Memory, large / small",
                    "Small / empty"}}};
  const double empty = median_seconds([] { launch("fakesrc num-buffers=1 ! fakesink"); });
  const auto small = run_commands(131);
  const auto large = run_commands(414);
  for (std::size_t index = 0; index < small.size(); ++index) {
    const auto& [few, many] = std::pair(small[index].second, large[index].second);
    table.rows.push_back({small[index].first, fixed(few.seconds, 2), fixed(many.seconds, 2),
                          fixed(many.seconds / few.seconds, 1), fixed(many.peak_megabytes, 0),
                          fixed(many.peak_megabytes / few.peak_megabytes, 1), fixed(few.seconds / empty, 0)});
  }
  std::cout << table.aligned();
}

void measure_memory() {
  TextTable table{{{"Pipeline", "MB, 100 frames", "MB, 10,000 frames", "Ratio"}}};
  Jobs jobs{{lenslets(48), "remap ! stokesdemod ! stokesprobe ! stokesviz"},
            {mosaic(642, 482), "polardemosaic ! stokesmap ! stokesviz"},
            {mosaic(322, 242), "stokesfit ! descatter ! cubesink location=last.tif overwrite=true"}};
  if (SPI_NETWORKS) jobs.emplace_back(mosaic(64, 64), "polardemosaic ! despeckle model=builtin ! tsmpn");
  for (const auto& job : jobs) {
    const auto peak = [&](int frames) {
      return launch(cat("spisrc num-buffers=", frames, " ", job.first, " ! ", job.second,
                        job.second.ends_with("true") ? "" : " ! fakesink"))
          .peak_megabytes;
    };
    const double few = peak(100);
    const double many = peak(10000);
    table.rows.push_back(
        {job.second.substr(0, job.second.find(" location")), fixed(few, 0), fixed(many, 0), fixed(many / few, 2)});
  }
  std::cout << table.aligned();
}

}  // namespace
}  // namespace spi::bench

int main(int argc, char** argv) {
  using namespace spi::bench;  // NOLINT(google-build-using-namespace)
  // Those that weigh memory come first, since a child's peak counts from this process's when it was started.
  return run_parts({{"memory", measure_memory},
                    {"commands", measure_commands},
                    {"references", measure_references},
                    {"live", measure_live}},
                   argc, argv);
}
