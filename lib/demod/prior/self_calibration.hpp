#pragma once

#include <future>
#include <thread>

#include "demod/prior/plate_search.hpp"

namespace spi {

enum class Calibrating {
  off,
  waiting,  // a frame waits for its search, so results never depend on timing
  beside    // the search runs beside a live stream
};

/// Finds the plates' thicknesses from a stream's frames, and holds each once it is known.
class SelfCalibration {
 public:
  SelfCalibration(const Modulator& nominal, Calibrating mode);

  /// Offers a frame. True if the modulator has changed.
  bool update(const Scene& scene, bool new_scene, const BandGroups& groups, const Job& job);

  /// With the best thicknesses so far. A plate that is known has a tolerance of 0.
  const Modulator& modulator() const { return modulator_; }

  /// For each plate, one standard deviation: 0 if it was given as exact, and its tolerance until a scene tells more.
  const std::vector<double>& uncertainties_mm() const { return uncertainties_mm_; }

  bool searching() const;
  bool found() const { return moved_ && !searching(); }

 private:
  bool accept(const std::vector<Thickness>& thicknesses, double nm);

  Modulator nominal_;  // as given, but for the plates that are known
  Modulator modulator_;
  std::vector<double> uncertainties_mm_;
  Calibrating mode_;
  bool moved_ = false;
  int attempts_ = 0;
  int frames_since_attempt_ = 0;
  std::future<std::vector<Thickness>> pending_;
  std::jthread searcher_;
};

}  // namespace spi
