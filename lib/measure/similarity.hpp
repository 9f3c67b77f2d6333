#pragma once

#include <cstddef>

// Needs nothing but the standard library, since the networks use it too.
namespace spi {

/// Sums over the pixels that are finite in both pictures.
struct Similarity {
  double count = 0;
  double first = 0;
  double second = 0;
  double first_squares = 0;
  double second_squares = 0;
  double products = 0;
  double squared_error = 0;
  double windows = 0;
  double structure = 0;

  /// Adds a pair of planes whose values span `peak`.
  void add(const float* one, const float* other, int height, int width, double peak);
  Similarity& operator+=(const Similarity& more);

  double mse() const { return squared_error / count; }
  double psnr(double peak) const;
  double pcc() const;

  /// Wang et al.'s, over 7×7 windows with sample covariances, as scikit-image has it.
  double ssim() const { return structure / windows; }
};

}  // namespace spi
