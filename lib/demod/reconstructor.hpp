#pragma once

#include "cube/frame.hpp"
#include "demod/methods/problem.hpp"
#include "prior/self_calibration.hpp"
#include "prior/white_polarization.hpp"

namespace spi {

struct ReconstructionOptions {
  bool self_calibrate = true;
  LiveMethod::Pace pace = {};

  bool operator==(const ReconstructionOptions&) const = default;
};

struct Report {
  double noise = NAN;     // RMS over the bands, in the readings' unit; NaN with too few pixels to tell
  double residual = NAN;  // relative to the noise
  bool poor_fit = false;
  bool spectral_lines = false;
  int clusters = 0;
  LiveMethod::Change change = LiveMethod::Change::none;
};

/// All that the methods share on the way from an encoded cube to a Stokes cube: the optics and their rank, the live
/// estimate, self-calibration, the assumption, and the notes.
class Reconstructor {
 public:
  /// Refuses a stream from which these optics cannot give a Stokes vector.
  Reconstructor(const Format& input, Instrument instrument, const ReconstructionOptions& options);

  /// Whether it can go on, with all that it has learned, in a stream of this format.
  bool serves(const Format& input, const Instrument& instrument, const ReconstructionOptions& options) const;

  Format output_for(const Format& input) const;

  /// Fills `output` and its error bars, and amends its notes and instrument. Without `solve`, the result is the live
  /// method's.
  Report run(const Frame& input, Frame& output, const Solver& solve, const Job& job);

  const SelfCalibration& calibration() const { return calibration_; }
  bool doubts_white() const { return white_ && white_->doubtful; }

 private:
  void prepare_optics(const Job& job);
  CubeView unwhitened(CubeView cube, const Job& job);
  Readings prepare_readings(CubeView cube);
  void test_plates(const Job& job);
  void judge_fit();

  Format input_;
  Instrument instrument_;
  ReconstructionOptions options_;
  Bands bands_;
  std::optional<LensletCamera> remapped_by_;
  std::vector<Stokes> unseen_;
  Completion completion_;
  SelfCalibration calibration_;
  bool plates_untested_ = false;  // against the latest clusters
  int frames_since_test_ = 0;

  // These follow the plates and the empty bands.
  std::vector<bool> empty_;
  std::optional<BandGroups> groups_;
  Matrix rows_;
  std::shared_ptr<const SpectralPrior> prior_;
  std::vector<Equalizer> equalizers_;  // the last is folded into the methods' own matrices
  std::optional<LiveMethod> method_;
  Report fit_;

  std::string calibrated_text_;
  std::optional<WhitePolarization> white_;
  Cube unwhitened_;
  Cube staged_[2];
  Cube coarse_;
};

/// How many clusters the live method can afford for so many bands.
int most_clusters_for(Index bands);

}  // namespace spi
