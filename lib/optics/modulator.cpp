#include "optics/modulator.hpp"

#include <algorithm>
#include <cmath>

#include "numeric/statistics.hpp"

namespace spi {
namespace {

Eigen::RowVector4d narrow_row(const Modulator& modulator, double nm) {
  Eigen::RowVector4d row = modulator.polarizer.row();
  for (auto plate = modulator.retarders.size(); plate-- > 0;) row *= modulator.retarders[plate].mueller(nm);
  return row;
}

Eigen::RowVector4d wide_row(const Modulator& modulator, double nm, double fwhm) {
  const double sigma = fwhm / fwhm_in_sigmas;
  // Steps this fine put the first alias a full 1 / sigma beyond the fastest fringe, where the Gaussian is 3e-9.
  const double per_sigma = 1 + 1.3 * sigma * modulator.fringe_frequency(nm);
  const int reach = static_cast<int>(std::min(std::ceil(4 * per_sigma), 500.0));
  Eigen::RowVector4d sum = Eigen::RowVector4d::Zero();
  double total = 0;
  for (int step = -reach; step <= reach; ++step) {
    const double offset = 4.0 * step / reach;
    const double weight = std::exp(-square(offset) / 2);
    sum += weight * narrow_row(modulator, std::clamp(nm + offset * sigma, shortest_nm, longest_nm));
    total += weight;
  }
  return sum / total;
}

}  // namespace

double Retarder::waves(double nm) const {
  return material ? thickness_mm * 1e6 * material->birefringence(nm) / nm : retardance_waves;
}

Eigen::Matrix4d Retarder::mueller(double nm) const {
  const double phase = 2 * std::numbers::pi * waves(nm);
  const double cos_d = std::cos(phase);
  const double sin_d = std::sin(phase);
  const double c = std::cos(radians(2 * angle_deg));
  const double s = std::sin(radians(2 * angle_deg));
  return Eigen::Matrix4d{{1, 0, 0, 0},
                         {0, c * c + s * s * cos_d, c * s * (1 - cos_d), -s * sin_d},
                         {0, c * s * (1 - cos_d), s * s + c * c * cos_d, c * sin_d},
                         {0, s * sin_d, -c * sin_d, cos_d}};
}

Eigen::RowVector4d Polarizer::row() const {
  const double contrast = (max_transmittance - min_transmittance) / 2;
  return {(max_transmittance + min_transmittance) / 2, contrast * std::cos(radians(2 * angle_deg)),
          contrast * std::sin(radians(2 * angle_deg)), 0};
}

Matrix Modulator::measurement_matrix(const Bands& bands) const {
  if (measured) return measured->mean_rows(bands.nm);
  Matrix result(bands.count(), 4);
  for (Index band = 0; band < bands.count(); ++band) {
    result.row(band) =
        bands.fwhm[band] > 0 ? wide_row(*this, bands.nm[band], bands.fwhm[band]) : narrow_row(*this, bands.nm[band]);
  }
  return result;
}

double Modulator::fringe_frequency(double nm) const {
  if (measured) return measured->fringe_frequency(nm);
  double frequency = 0;
  for (const auto& plate : retarders) frequency += std::abs(plate.waves(nm + 0.5) - plate.waves(nm - 0.5));
  return frequency;
}

double phase_per_mm(const Retarder& plate, double nm) {
  return plate.material ? 2 * std::numbers::pi * plate.waves(nm) / plate.thickness_mm : 1;
}

Modulator with_phase_errors(Modulator modulator, const Vector& radians, double nm) {
  for (Index index = 0; index < radians.size(); ++index) {
    auto& plate = modulator.retarders[index];
    plate.thickness_mm += radians[index] / phase_per_mm(plate, nm);
  }
  return modulator;
}

}  // namespace spi
