#pragma once

#include "cube/frame.hpp"
#include "demod/methods/problem.hpp"
#include "demod/prior/self_calibration.hpp"
#include "plates/white_polarization.hpp"

namespace spi {

struct Report {
  double noise;     // RMS over the bands, in the readings' unit; NaN with too few pixels to tell
  double residual;  // relative to the noise
  bool poor_fit;
  bool spectral_lines;
};

/// All that the methods share on the way from an encoded cube to a Stokes cube: the optics and their rank, the noise,
/// self-calibration, the assumption, dead pixels, and the notes.
class Reconstructor {
 public:
  /// Refuses a stream from which these optics cannot give a Stokes vector.
  Reconstructor(const Format& input, Instrument instrument, Calibrating mode);

  /// Whether it can go on, with all that it has learned, in a stream of this format.
  bool serves(const Format& input, const Instrument& instrument, Calibrating mode) const;

  Format output_for(const Format& input) const;

  /// Fills `output` and amends its notes and instrument.
  Report run(const Frame& input, Frame& output, const Solver& solve, const Job& job);

  const SelfCalibration& calibration() const { return calibration_; }
  bool doubts_white() const { return white_ && white_->doubtful; }

 private:
  void prepare_optics(const Job& job);
  CubeView unwhitened(CubeView cube, const Job& job);
  Readings prepare_readings(CubeView cube);

  Format input_;
  Instrument instrument_;
  Calibrating mode_;
  Bands bands_;
  std::optional<LensletCamera> remapped_by_;
  std::vector<Stokes> unseen_;
  Completion completion_;
  SelfCalibration calibration_;

  // These follow the plates and the empty bands.
  std::vector<bool> empty_;
  std::optional<BandGroups> groups_;
  Matrix rows_;
  std::vector<PlateTolerance> tolerances_;
  std::vector<Equalizer> equalizers_;  // the last is folded into the methods' own matrices
  std::string calibrated_text_;

  std::optional<SpectralModel> model_;
  Scene scene_;
  std::optional<WhitePolarization> white_;
  Cube unwhitened_;
  Cube staged_[2];
  Cube coarse_;
};

}  // namespace spi
