#pragma once

#include <algorithm>

#include "base/text.hpp"
#include "common/element.hpp"
#include "common/shared_settings.hpp"
#include "demod/reconstructor.hpp"
#include "io/files.hpp"

namespace spi::gst {

struct ReconstructionSettings : InstrumentSettings {
  bool self_calibrate = true;
  std::string calibration_location;
  bool overwrite = false;
};

/// What stokesdemod and dipsp share: their properties, warnings, bus message and calibration file.
template <class Settings>
class Reconstruction : public With<Filter, Settings> {
 public:
  static Properties<Settings> shared_properties() {
    Properties<Settings> table;
    InstrumentSettings::add_to(table);
    return table
        .add("self-calibrate", &Settings::self_calibrate,
             "Find each plate's thickness from the scene, within its tolerance_mm")
        .add("calibration-location", &Settings::calibration_location,
             "Where to write the instrument with the thicknesses found")
        .add("overwrite", &Settings::overwrite, overwrite_blurb);
  }

  Format configure(const Format& input) override {
    const auto& own = this->settings;
    const auto& instrument = instrument_.get(own.instrument, input.instrument);
    const auto options = this->options();
    if (!reconstructor_ || !reconstructor_->serves(input, instrument, options)) {
      reconstructor_.emplace(input, instrument, options);
      this->context().log(
          cat("starts afresh, with plates of ", join(thicknesses(), " and "),
              " mm, on bands remapped from: ", remapping_names[static_cast<int>(input.provenance.remapped_by)]));
    }
    if (calibration_due()) check_writable(own.calibration_location, own.overwrite);
    if (calibration_due() && !own.self_calibrate)
      throw Error(Fault::settings, "calibration-location= needs self-calibrate=true.");
    return reconstructor_->output_for(input);
  }

  bool process(const Frame& input, Frame& output) override {
    Fields fields;
    const auto report = reconstructor_->run(input, output, solver(fields), this->context().job());
    if (report.change != LiveMethod::Change::none) {
      this->context().log(
          cat(report.change == LiveMethod::Change::whole_scene ? "learns the scene" : "fits new spectra", ", and has ",
              report.clusters, " clusters"));
    }
    warn_of(report);
    const auto& calibration = reconstructor_->calibration();
    if (calibration_due() && !calibration.searching()) {
      write_file(this->settings.calibration_location, output.format.instrument, this->settings.overwrite);
      written_ = this->settings.calibration_location;
    }
    fields["residual"] = report.residual;
    fields["thickness-mm"] = thicknesses();
    fields["uncertainty-mm"] = calibration.uncertainties_mm();
    fields["calibrated"] = calibration.belief().held;
    fields["noise"] = report.noise;
    fields["frame"] = input.stamp.number;
    this->context().post(fields);
    return true;
  }

  void reset() override { reconstructor_.reset(); }

  void finish() override {
    if (!calibration_due()) return;
    this->context().warn(cat("No frame could tell every plate's thickness, so ", this->settings.calibration_location,
                             " was not written. Show the camera a few polarizers at different angles."));
  }

 protected:
  /// None for the live method. It may add to the frame's bus message.
  virtual Solver solver(Fields& fields) = 0;

  virtual ReconstructionOptions options() {
    return {this->settings.self_calibrate, {.live = this->context().behind_live_source()}};
  }

  std::vector<double> thicknesses() const {
    std::vector<double> mm;
    const auto modulator = reconstructor_->calibration().modulator();
    std::ranges::transform(modulator.retarders, std::back_inserter(mm), &Retarder::thickness_mm);
    return mm;
  }

 private:
  bool calibration_due() const {
    return !this->settings.calibration_location.empty() && this->settings.calibration_location != written_;
  }

  void warn_of(const Report& report) {
    if (reconstructor_->doubts_white()) this->context().warn(doubtful_white_warning);
    if (report.poor_fit) {
      this->context().warn(
          "poor-fit: other plates than the instrument file's would explain these fringes far better. Check its plates' "
          "material, thickness and angles, and the cube's wavelengths. A birefringent sample that fills the picture "
          "looks like a wrong instrument too.");
    }
    if (report.spectral_lines) {
      this->context().warn(
          "spectral-lines: the spectrum has sharp features, such as a lamp's lines or fringes that the instrument file "
          "does not describe, and they can pass for polarization. Use a smooth lamp, or give remap or cubesrc a "
          "white= reference.");
    }
  }

  InstrumentCache instrument_;
  std::optional<Reconstructor> reconstructor_;
  std::string written_;
};

}  // namespace spi::gst
