#pragma once

#include <complex>
#include <opencv2/core.hpp>
#include <optional>

namespace spi {

/// A place on the sensor, as x + iy.
using Place = std::complex<double>;

/// The square grid of sub-images in a flat field, to within a pixel or two.
struct Lattice {
  Place step;    // from a lenslet to the next in its row; × i leads to the next row
  Place center;  // of some sub-image near the middle of the sensor
  int side;      // of the largest upright square that is lit in all
};

/// A flat field without what the lamp's spectrum and the filter do to each row: about 1 where it is lit.
cv::Mat1f evened(const cv::Mat1f& flat);

/// Nothing if the field does not repeat.
std::optional<Lattice> find_lattice(const cv::Mat1f& even);

}  // namespace spi
