#pragma once

#include <memory>
#include <vector>

#include "cube/planes.hpp"
#include "numeric/matrix.hpp"

namespace spi {

/// The error of a Stokes cube: for each pixel and band, the RMS length of the error in (S1, S2, S3) / S0. It is worked
/// out when it is read, so it costs nothing where nobody looks. Any thread may read it.
///
/// After a plane for each band come two that tell how a pixel's error averages out over a region: the share of its
/// variance that is noise, and the number of pixels that share that noise.
class ErrorBars {
 public:
  static constexpr int averaging_planes = 2;

  ErrorBars(int band_count, int rows, int columns) : bands(band_count), height(rows), width(columns) {}
  virtual ~ErrorBars() = default;

  /// Writes `count` pixels of a plane, from the one at `first`.
  virtual void read(int plane, std::ptrdiff_t first, int count, float* out) const = 0;

  /// The RMS over the bands, with weights that sum to 1. The error of such a mean of the bands is no larger.
  virtual void blend(const Vector& weights, float* out) const;

  /// Writes the first `out.count` planes.
  void read_all(CubeSpan out) const;

  int noise_share_plane() const { return bands; }
  int noise_area_plane() const { return bands + 1; }
  std::ptrdiff_t area() const { return std::ptrdiff_t{height} * width; }

  const int bands;
  const int height;
  const int width;
};

using SharedErrorBars = std::shared_ptr<const ErrorBars>;

/// Error bars whose planes lie in memory.
class StoredErrorBars : public ErrorBars {
 public:
  StoredErrorBars(int band_count, int rows, int columns)
      : ErrorBars(band_count, rows, columns), planes(band_count + averaging_planes, rows, columns) {}
  explicit StoredErrorBars(const ErrorBars* source);

  void read(int plane, std::ptrdiff_t first, int count, float* out) const override;

  Cube planes;
};

/// For other bands: each takes the plane of `source` that `planes` names, or NaN for a negative one.
SharedErrorBars with_bands(SharedErrorBars source, std::vector<int> planes);

/// What an element says that needs error bars: of a stream that never had any, and of one that has lost them.
inline constexpr const char* no_error_bars =
    "This stream has no error bars. stokesdemod and dipsp give them; reconstruct an older recording again from its raw "
    "frames.";
inline constexpr const char* lost_error_bars =
    "This stream has lost its error bars. gdppay drops them, and a cube's are in the file beside it whose name ends in "
    ".errors. Record with cubesink, and keep that file with its cube.";

}  // namespace spi
