#pragma once

#include "io/stored_frame.hpp"
#include "optics/modulator.hpp"
#include "sensor/counts.hpp"

namespace spi {

enum class Rotating { polarizer, wave_plate };

struct RotatingOptics {
  Rotating rotating = Rotating::polarizer;
  double retardance_waves = 0.25;
  double analyzer_deg = 0;  // of the fixed polarizer behind a wave plate

  bool operator==(const RotatingOptics&) const = default;
};

/// Least squares from frames at several angles to a Stokes frame. A pixel that is clipped in any keeps only its S0.
class RotationFit {
 public:
  /// Refuses angles that cannot give S0 and at least one more combination.
  RotationFit(const std::vector<double>& angles_deg, const RotatingOptics& optics);

  int count() const { return static_cast<int>(weights_.cols()); }
  Format output_for(const Format& frames) const;

  /// Takes the frames in the order of their angles. The last fills `stokes`.
  void add(int position, const Frame& frame, const CountScale& scale, CubeSpan stokes);

 private:
  Weights weights_;  // component by frame; NaN for a component that is not seen at all
  std::vector<Stokes> unseen_;
  struct Held {
    StoredFrame frame;
    CountScale scale;
  };
  std::vector<Held> held_;
  Cube sums_;
};

}  // namespace spi
