#include <iostream>

#include "calibrate/calibration.hpp"
#include "commands.hpp"
#include "instrument/editing.hpp"
#include "io/sequence.hpp"
#include "sensor/counts.hpp"

namespace spi {
namespace {

struct CalibrateOptions {
  std::string instrument;
  std::string output;
  std::string dark;
  Levels levels;
  bool overwrite = false;

  std::vector<std::string> captures;
  std::string flat;
  std::string texture;
  std::string color;
  int rows = 0;

  std::vector<Labeled> labeled() const {
    std::vector<Labeled> all;
    std::ranges::transform(captures, std::back_inserter(all), parse_labeled);
    return all;
  }
};

using Step = Calibration (*)(Bench&, const CalibrateOptions&);

void run(const CalibrateOptions& options, Step step) {
  cv::ipp::setUseIPP(false);  // see matrix_of.hpp
  const Path output = options.output;
  const auto picture = Path(output).replace_extension(".png");
  check_instrument_output(options.instrument, output, options.overwrite);
  check_writable(picture, options.overwrite);
  Bench bench{load_instrument(options.instrument), {}, {}};
  bench.levels = first_stated({options.levels, bench.instrument.sensor.value_or(Sensor()).levels});
  // Later steps and the elements must read the counts as this one did.
  if (options.levels != Levels()) {
    bench.instrument.sensor = {bench.instrument.sensor.value_or(Sensor()).size, bench.levels};
    bench.instrument = checked(bench.instrument);
  }
  if (!options.dark.empty()) bench.dark = average_files(options.dark, bench.levels);
  auto result = step(bench, options);
  if (bench.simulated) result.figure.notes.emplace_back("simulated");
  std::cout << result.report << (bench.simulated ? "These captures are simulated.\n" : "") << std::flush;
  if (!result.objection.empty()) {
    const auto refused = Path(output).replace_extension(".refused.png");
    result.figure.write(refused, true);
    throw Error(Fault::reading, result.objection, " No instrument was written; ", refused.string(), " shows the fit.");
  }
  const auto text =
      result.write_companion ? result.write_companion(output, options.overwrite) : text_of(result.instrument);
  result.figure.write(picture, options.overwrite);
  write_file(output, text, options.overwrite);
  std::cout << "Instrument: " << output.string() << "\nPicture: " << picture.string() << '\n';
}

}  // namespace

void add_calibrate_command(CLI::App& program) {
  const auto options = std::make_shared<CalibrateOptions>();
  auto* calibrate =
      program.add_subcommand("calibrate", "Find an instrument's geometry, wavelengths, plates or pixels from captures");
  calibrate->require_subcommand(1);
  const std::string about_captures = "A capture is a file, or a folder, pattern or glob of frames to average.\n";
  calibrate->footer(
      about_captures +
      "A lenslet camera takes lenslets, filter and modulator in turn; a spectrograph the last two.\n\nExample:\n"
      "  gst-spi calibrate lenslets --flat white --texture print --output grid.toml");
  const auto add_step = [&](const char* name, const char* description, const char* example, Step step) {
    auto* command = calibrate->add_subcommand(name, description);
    command->add_option("-i,--instrument", options->instrument,
                        "The instrument so far, as a file or a built-in name; its other keys are kept");
    command->add_option("-o,--output", options->output, "The instrument file to write; the picture goes beside it")
        ->required();
    command->add_option("--dark", options->dark, "A capture in darkness, to subtract");
    command
        ->add_option("--bit-depth", options->levels.bit_depth,
                     "Bits in a count, if neither the files nor the instrument say")
        ->check(CLI::Range(1, 16));
    command->add_option("--black-level", options->levels.black, "The count in darkness, likewise")
        ->check(CLI::Range(0, 65534));
    command->add_flag("--overwrite", options->overwrite, "Replace outputs that exist already");
    command->footer(cat(about_captures, "\nExample:\n  gst-spi calibrate ", name, " ", example));
    command->callback([options, step] { run(*options, step); });
    return command;
  };

  auto* lenslets = add_step(
      "lenslets", "The grid, its tilt and each lenslet's offset", "--flat white --texture print -o grid.toml",
      [](Bench& bench, const CalibrateOptions& own) { return calibrate_lenslets(bench, own.flat, own.texture); });
  lenslets->add_option("--flat", options->flat, "A capture of an even white board")->required();
  lenslets->add_option("--texture", options->texture, "A capture of a flat target with fine detail")->required();

  auto* filter = add_step(
      "filter", "Wavelength and band width along a variable filter or a spectrograph's sensor",
      "-i grid.toml hg=lamp.png 632.8=hene.png 800/10=bandpass.png -o filter.toml",
      [](Bench& bench, const CalibrateOptions& own) { return calibrate_filter(bench, own.labeled(), own.flat); });
  filter
      ->add_option("CAPTURES", options->captures,
                   "Each as NM=CAPTURE: wavelengths in nm between commas, 550/10 for a band-pass 10 nm wide, or hg; a "
                   "capture alone goes by its name")
      ->required();
  filter->add_option("--white", options->flat, "A capture of an even white board, whose shading is taken out");

  auto* modulator = add_step(
      "modulator", "The plates' thicknesses and angles and the polarizer's leakage, or measured rows",
      "-i filter.toml 0=h.png 45=d.png 90=v.png 135=a.png right=r.png -o rig.toml",
      [](Bench& bench, const CalibrateOptions& own) { return calibrate_modulator(bench, own.labeled(), own.rows); });
  modulator
      ->add_option("CAPTURES", options->captures,
                   "Each as STATE=CAPTURE, frames or cubes of a polarizer's angle in degrees, right, left, unpolarized "
                   "or S0,S1,S2,S3; a capture alone goes by its name")
      ->required();
  modulator
      ->add_option("--rows", options->rows, "Measure the rows at N by N points of the field instead of fitting plates")
      ->check(CLI::Range(1, 32));

  auto* mosaic = add_step(
      "mosaic", "A polarization camera's layout, and each pixel's gain, angle and extinction",
      "--dark dark 0=a.png 45=b.png 90=c.png 135=d.png -o camera.toml",
      [](Bench& bench, const CalibrateOptions& own) { return calibrate_mosaic(bench, own.labeled(), own.color); });
  mosaic
      ->add_option(
          "CAPTURES", options->captures,
          "Each as ANGLE=CAPTURE: an evenly lit polarizer at that angle in degrees; a capture alone goes by its name")
      ->required();
  mosaic->add_option("--color", options->color, "As for polardemosaic, if neither the files nor the instrument say");
}

}  // namespace spi
