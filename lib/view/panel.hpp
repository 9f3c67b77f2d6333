#pragma once

#include <string>
#include <vector>

#include "optics/colorimetry.hpp"
#include "view/color.hpp"

namespace spi {

enum class View { overview, color, s0, s1, s2, s3, dolp, aolp, docp, dop, spectrum, error };

struct ViewOptions {
  View view = View::overview;
  double wavelength = 0;  // nm; 0 for none
  double min_wavelength = 0;
  double max_wavelength = 0;
  bool legend = true;
  double max_intensity = 0;  // 0: from the first frame with light
  double max_degree = 1;
  bool tone_down = true;  // polarization that does not stand above its error

  bool operator==(const ViewOptions&) const = default;
};

/// The bands that the options select, by rising wavelength.
std::vector<int> selected_bands(const Format& cube, const ViewOptions& options);

/// A weighted sum of some of a cube's planes.
struct Blend {
  int first_plane;
  Vector weights;  // by band
};

/// One picture of the scene.
struct Panel {
  std::string title;
  int first_blend = 0;  // of its Stokes components, its R, G and B, or its one plane of values
  bool color = false;
  Formula formula = Formula::of(Quantity::s0);
  Measure measure = Measure::intensity;
  Standing standing = Standing::measured;
  bool own_bar = true;  // on a contact sheet, only the first panel has a colour bar
};

/// What a view of a stream shows.
struct Sheet {
  std::vector<Blend> blends;
  std::vector<Panel> panels;
  std::string caption;  // which bands
  bool toned_down = false;
  bool uses_errors = false;

  Sheet(const Format& cube, const ViewOptions& options);
};

}  // namespace spi
