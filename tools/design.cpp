#include <iostream>

#include "base/text_table.hpp"
#include "calibrate/design/optimizer.hpp"
#include "commands.hpp"
#include "instrument/editing.hpp"
#include "optics/unseen.hpp"
#include "prior/spectral_prior.hpp"

namespace spi {
namespace {

struct DesignOptions {
  std::string instrument;
  std::string plot;
  std::string output;
  std::string material;
  double noise = 0.01;
  double fwhm = 0;
  int plates = 2;
  bool optimize = false;
  bool overwrite = false;
};

Instrument optimized(const Instrument& instrument, const PaintTrial& trial, const DesignOptions& options) {
  const auto before = instrument.modulator.value_or(Modulator());
  const auto named = std::ranges::find(materials(), options.material, &Material::name);
  const Material* own = before.retarders.empty() ? nullptr : before.retarders[0].material;
  const auto& material = named != materials().end() ? *named : own ? *own : materials().front();
  const auto plates = best_plates(options.plates, material, before.polarizer, trial);
  auto result = with_plates(instrument, plates);
  result.modulator->assume = options.plates == 1 ? Assumption::least_polarized : Assumption::none;
  std::cout << "Proposed, in the order that light meets them:\n";
  for (const auto& plate : result.modulator->retarders)
    std::cout << cat("  ", material.name, ", ", plate.thickness_mm, " mm, fast axis at ", plate.angle_deg,
                     " degrees\n");
  if (instrument.modulator)
    std::cout << "The plates as given would err by " << TextTable::fixed(trial.error(before), 3) << ".\n";
  std::cout << '\n';
  return result;
}

void run(const DesignOptions& options) {
  if (!options.output.empty()) check_instrument_output(options.instrument, options.output, options.overwrite);
  if (!options.plot.empty()) check_writable(options.plot, options.overwrite);
  auto instrument = load_instrument(options.instrument);
  if (instrument.mosaic && !instrument.modulator) {
    if (options.optimize || !options.plot.empty())
      throw Error(Fault::settings,
                  "A mosaic has no plates to optimize and no spectrum to plot. Leave out those options.");
    std::cout << assess_mosaic(options.noise);
    return;
  }
  const Sampled sampled(instrument, options.fwhm);
  const PaintTrial trial(sampled, options.noise);
  if (options.optimize) instrument = optimized(instrument, trial, options);
  if (!instrument.modulator)
    throw Error(Fault::settings, options.instrument,
                " has no [modulator]. Add its plates, or have some proposed with --optimize.");
  const Assessment assessment(*instrument.modulator, sampled, options.noise);
  std::cout << assessment.report();
  // The trial has fewer bands than a fine spectrometer, and would alias fringes that this resolves.
  if (assessment.unseen.size() < 3 && trial.undersampling(*instrument.modulator) < 1.5) {
    std::cout << "\nError to expect on real paints: " << TextTable::fixed(trial.error(*instrument.modulator), 3)
              << " RMS in (S1, S2, S3) / S0, for " << PaintTrial::patch_side << "x" << PaintTrial::patch_side
              << " pixels under an even lamp.";
  }
  std::cout << "\nLargest retardation of a sample that these plates follow: "
            << TextTable::fixed(followed_retardation(*instrument.modulator, assessment.bands.nm.mean()), 0) << " nm.\n";
  if (!options.plot.empty()) assessment.figure().write(options.plot, options.overwrite);
  if (!options.output.empty()) write_file(options.output, text_of(instrument), options.overwrite);
}

}  // namespace

void add_design_command(CLI::App& program) {
  const auto options = std::make_shared<DesignOptions>();
  auto* command = program.add_subcommand("design", "Tell what an instrument can measure, and propose plates for it");
  command
      ->add_option("INSTRUMENT", options->instrument,
                   "A file or a built-in name; [bands] is enough to describe a spectrometer")
      ->required();
  command->add_option("--noise", options->noise, "Of one reading, as a fraction of S0")
      ->check(CLI::Range(1e-4, 1.0))
      ->capture_default_str();
  command->add_option("--fwhm", options->fwhm, "The bands' width in nm, instead of the instrument's")
      ->check(CLI::Range(1e-3, 1e3));
  command->add_option("--plot", options->plot, "A PNG file to draw the curves in");
  auto* optimize =
      command->add_flag("--optimize", options->optimize, "Propose thicknesses and angles for this spectrometer");
  command->add_option("--plates", options->plates, "How many to propose")
      ->check(CLI::Range(1, 2))
      ->capture_default_str()
      ->needs(optimize);
  std::vector<std::string> names;
  for (const auto& material : materials()) names.emplace_back(material.name);
  command->add_option("--material", options->material, "Of the proposed plates; by default the instrument's, or quartz")
      ->check(CLI::IsMember(names))
      ->needs(optimize);
  command->add_option("-o,--output", options->output, "An instrument file to write with the proposed plates")
      ->needs(optimize);
  command->add_flag("--overwrite", options->overwrite, "Replace outputs that exist already");
  command->footer(
      "Examples:\n  gst-spi design mini-orrisp --plot design.png\n  gst-spi design parts.toml --optimize --plates 2 "
      "--output rig.toml");
  command->callback([options] { run(*options); });
}

}  // namespace spi
