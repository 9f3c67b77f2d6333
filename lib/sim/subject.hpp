#pragma once

#include <memory>
#include <string>

#include "cube/planes.hpp"
#include "optics/modulator.hpp"
#include "sim/lamp.hpp"

namespace spi {

/// What a simulated camera looks at: a picture made of a few kinds of surface.
class Subject {
 public:
  virtual ~Subject() = default;

  /// Moves it to where it is at this time, in a picture of this size.
  virtual void place(int /*width*/, int /*height*/, double /*seconds*/) {}

  /// The Stokes vector of each kind of surface, one to a row, as a band of this width sees it. S0 stays below 1.6.
  virtual Matrix stokes_at(double nm, double fwhm) const;

  /// What each kind reads through a modulator, band by band, if `efficiency` of the light at each wavelength counts.
  virtual std::vector<Vector> readings(const Modulator& modulator, const Bands& bands,
                                       double (*efficiency)(double nm)) const;

  /// The picture at (x + i, y) for each i below `count`, given a value for each kind of surface.
  virtual void paint(const Vector& values, double x, double y, float* out, int count) const = 0;

  /// The true Stokes cube, with as many components as `cube` has room for.
  void paint_truth(const Bands& bands, CubeSpan cube) const;

  Lamp lamp = Lamp::even;

 private:
  /// The same as `stokes_at`, at one wavelength under an even lamp.
  virtual Matrix reflected_at(double nm) const = 0;
};

enum class SimulatedScene { chart, ground_glass, dark, white, texture, lines };

struct SubjectOptions {
  SimulatedScene scene = SimulatedScene::chart;
  std::string polarization = "unpolarized";
  std::string lines = "hg";
  Lamp lamp = Lamp::even;
};

/// Any scene but the ground glass, which has optics of its own.
std::unique_ptr<Subject> make_subject(const SubjectOptions& options);

}  // namespace spi
