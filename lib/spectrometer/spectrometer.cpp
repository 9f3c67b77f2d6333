#include "spectrometer/spectrometer.hpp"

#include <algorithm>
#include <cmath>

#include "base/parallel.hpp"
#include "numeric/statistics.hpp"
#include "spectrometer/slit_remapper.hpp"

namespace spi {

Spectrum spectrum_of(CubeView frame, const Dispersion& dispersion, const std::vector<Box>& boxes, int bin) {
  const int bins = ceil_div(dispersion.length(), bin);
  std::vector<double> shifts(dispersion.breadth());
  for (int across = 0; across < dispersion.breadth(); ++across) shifts[across] = dispersion.shift_at(across);
  Eigen::Array3Xd sums = Eigen::Array3Xd::Zero(3, bins);  // of pixels, places and values
  for (const auto& box : boxes) {
    for (int y = box.y; y < box.y + box.height; ++y) {
      const float* row = frame.row(0, y);
      for (int x = box.x; x < box.x + box.width; ++x) {
        const double place = dispersion.along_columns ? x - shifts[y] : y - shifts[x];
        if (std::isfinite(row[x]) && place > -0.5 && place < dispersion.length() - 0.5)
          sums.col(static_cast<int>(std::floor(place + 0.5)) / bin) += Eigen::Array3d(1, place, row[x]);
      }
    }
  }
  const Vector middles = Vector::LinSpaced(bins, 0, 1.0 * bin * (bins - 1)).array() + (bin - 1) / 2.0;
  return {(sums.row(0) > 0).transpose().select((sums.row(1) / sums.row(0)).transpose(), middles),
          sums.row(2) / sums.row(0)};
}

Spectrometer::Spectrometer(const Instrument& instrument) {
  if (!instrument.spectrograph) {
    dispersion = lenslets.emplace(instrument).filter;
    bands = dispersion.bands_at(lenslets->centers_nm);
    field = {0, 0, lenslets->side, lenslets->side};
    return;
  }
  dispersion = *instrument.spectrograph;
  dispersion.sensor = sensor_size(instrument);
  field = {0, 0, dispersion.breadth(), 1};
  const int columns = dispersion.length();
  const auto& range = instrument.bands;
  bands = dispersion.bands_at(range ? Vector(Vector::LinSpaced(range->count, range->first_nm, range->last_nm))
                                    : Vector::LinSpaced(columns, 0, columns - 1).unaryExpr([&](double place) {
                                        return dispersion.nm_at(place);
                                      }));
  // A band that averages several columns is wider for it; a box of width w acts like a Gaussian of FWHM 0.68 w.
  for (Index band = 0; band < bands.count(); ++band) {
    const auto [begin, end] = columns_of(dispersion, bands.nm, band);
    const double span = std::abs(dispersion.nm_at(end) - dispersion.nm_at(begin));
    if (end - begin > widest_interpolated) bands.fwhm[band] = std::hypot(bands.fwhm[band], 0.68 * span);
  }
  check_size(field.width, 1, static_cast<double>(bands.count()), "The instrument's cube");
}

Format Spectrometer::cube_format(const Format& frames) const {
  auto cube = cube_from(frames, Media::spectral, 1, static_cast<int>(bands.count()));
  cube.width = field.width;
  cube.height = field.height;
  cube.wavelengths.assign(bands.nm.begin(), bands.nm.end());
  if (bands.fwhm.maxCoeff() > 0) cube.fwhm.assign(bands.fwhm.begin(), bands.fwhm.end());
  return cube;
}

std::vector<Box> Spectrometer::boxes_seeing(const Box& part) const {
  if (!lenslets) return {{0, part.x, dispersion.length(), part.width}};
  std::vector<Box> boxes;
  for (const auto& [left, top] : lenslets->corners) {
    const auto clamped = [](double corner, int offset, int size) {
      return static_cast<int>(std::clamp<double>(std::ceil(corner) + offset, 0, size));
    };
    const int x = clamped(left, part.x, lenslets->width);
    const int y = clamped(top, part.y, lenslets->height);
    boxes.push_back({x, y, clamped(left, part.x + part.width, lenslets->width) - x,
                     clamped(top, part.y + part.height, lenslets->height) - y});
  }
  return boxes;
}

int Spectrometer::natural_bin() const { return ceil_div(dispersion.length(), lenslets ? 400 : 4096); }

std::optional<LensletCamera> lenslets_behind(const Format& cube) {
  if (cube.provenance.remapped_by != Remapping::lenslets) return std::nullopt;
  const LensletCamera camera(load_instrument("", cube.instrument));
  if (cube.width != camera.side || cube.height != camera.side || cube.bands != camera.centers_nm.size()) {
    throw Error(Fault::stream, "remap made this cube as ", camera.side, "x", camera.side, " with ",
                camera.centers_nm.size(), " bands, but it is now ", cube.width, "x", cube.height, " with ", cube.bands,
                ". What remap's interpolation did to each row can no longer be undone. Use the whole cube, and crop "
                "the result.");
  }
  return camera;
}

}  // namespace spi
