#pragma once

namespace spi::bench {

/// Of reading or writing so much memory once, on all cores.
double touching_seconds(double megabytes);

/// OpenCV on the paper's camera: bilinear in space and linear in wavelength, with its tables made beforehand.
double opencv_remap_seconds();

/// OpenCV on a mosaic: bilinear interpolation through two Bayer conversions, then hue for AoLP and value for DoLP.
double opencv_aolp_seconds(int width, int height);

}  // namespace spi::bench
