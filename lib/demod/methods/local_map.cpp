#include "demod/methods/local_map.hpp"

#include "numeric/statistics.hpp"

namespace spi {
namespace {

// Within a cluster, paint and polarization differ as they do between clusters, by this share.
constexpr double cluster_spread = 0.1;
constexpr double denoised_share = 0.3;  // of a pixel's noise variance: what denoising leaves at edges, where it matters

constexpr double unknown_noise = 0.03;  // radians, for too few pixels to tell: their scores cannot tell it from paint

// The weights of generic beliefs, and of the scene's own states, beside the scene's own paints.
constexpr double generic_paint_share = 0.5;
constexpr double generic_state_share = 0.4;
constexpr double own_state_share = 0.1;
constexpr double spread_roughness = 0.02;
constexpr double spread_lines = 1e-4;  // so that S0 follows any score, however sharp

// Factors on a posterior's variance. Real paints have heavier tails than the prior, and what is learned of them comes
// from the same spectra, so polarized light misses by more than it says. Tempering gives matte light too much doubt.
constexpr double ambiguity_factor = 1.7;
constexpr double matte_factor = 0.4;

Matrix state_spread(const Posterior& posterior, const SpectralPrior& prior, const Illumination& light) {
  Matrix spread = posterior.coefficients * posterior.coefficients.transpose() + posterior.covariance;
  if (light.states.size() > 0) spread += light.states;
  spread *= own_state_share;
  for (const auto& finish : prior.finishes) {
    if (finish.steady) spread += generic_state_share * finish.covariance;
  }
  return spread;
}

/// How the coefficients of the completed state change with those of the state, near `state`.
Matrix completion_slope(const Completion& completion, const Eigen::Vector3d& state, Index terms) {
  const Eigen::Vector4d completed = completion.projection * Eigen::Vector4d(1, state[0], state[1], state[2]);
  constexpr double least_s0 = 0.1;  // an assumption can take all the light from a state that it does not suit
  const double s0 = std::max(completed[0], least_s0);
  const Eigen::Matrix3d slope =
      (completion.projection.bottomRightCorner(3, 3) - completed.tail(3) * completion.projection.row(0).tail(3) / s0) /
      s0;
  Matrix all = Matrix::Zero(3 * terms, 3 * terms);
  for (int to = 0; to < 3; ++to) {
    for (int from = 0; from < 3; ++from)
      all.block(to * terms, from * terms, terms, terms).diagonal().setConstant(slope(to, from));
  }
  return all;
}

}  // namespace

LocalMap::LocalMap(const Cluster& cluster, const Posterior& posterior, const SpectralPrior& prior,
                   const Illumination& light, const Subspace& subspace, const Completion& completion)
    : state(posterior.state()), basis(posterior.basis) {
  const Index bands = prior.bands();
  const Index terms = prior.terms();

  const Matrix projection = subspace.projection();
  const Vector direction = (projection * cluster.anchor).normalized();
  const Vector& fitted = posterior.readings;
  // Readings at or under the noise leave the fit to its prior, which then sets the scale.
  const double length = std::max(direction.dot(projection * fitted), (projection * fitted).norm() / 2);

  const Matrix of_paint = projection * fitted.asDiagonal() / length;
  const Matrix of_state = product(of_paint, posterior.sensitivity);
  Matrix paints = light.as_seen(prior.broad + spread_roughness * prior.bends) + posterior.line_variance * prior.lines;
  if (light.paints.size() > 0) paints = generic_paint_share * paints + light.paints;
  paints.diagonal().array() += spread_lines;
  const Matrix with_paint = product(of_paint, paints);
  const Matrix with_state = product(of_state, state_spread(posterior, prior, light));
  Matrix covariance = product(with_paint, of_paint.transpose()) + product(with_state, of_state.transpose());
  const double variance = subspace.own.curve.at(length);
  const double noise = subspace.noise_known ? denoised_share * variance / square(length) : square(unknown_noise);
  covariance.diagonal().array() += noise / square(cluster_spread);
  const Matrix across = Matrix::Identity(direction.size(), direction.size()) - direction * direction.transpose();
  const Matrix gain = Cholesky(covariance).solve(across);
  const Matrix state_change = product(with_state.transpose(), gain);

  const Vector s0 = posterior.s0 / length;
  std::array<Matrix, 4> components;
  components[0] = s0.asDiagonal() * (product(with_paint.transpose(), gain).rowwise() + direction.transpose());
  for (int component = 0; component < 3; ++component) {
    components[component + 1] = state.col(component).asDiagonal() * components[0] +
                                s0.asDiagonal() * product(basis, state_change.middleRows(component * terms, terms));
  }
  const Index stride = padded(static_cast<int>(bands));
  stokes.setZero(direction.size(), map_row_length(static_cast<int>(bands)));
  for (int to = 0; to < 4; ++to) {
    for (int from = 0; from < 4; ++from) {
      if (completion.projection(to, from) == 0) continue;
      stokes.middleCols(to * stride, bands) +=
          (completion.projection(to, from) * components[from].transpose()).cast<float>();
    }
  }
  constexpr double least_s0_share = 0.1;  // of the darkest band that the cluster has
  stokes.col(4 * stride) = (least_s0_share * s0.minCoeff() * direction).cast<float>();

  const Matrix slope = completion_slope(completion, state.colwise().mean(), terms);
  const Matrix noise_change = product(slope, state_change);
  ambiguity = std::lerp(ambiguity_factor, matte_factor, posterior.matte) * sandwich(slope, posterior.covariance);
  noise_gain = product(noise_change, noise_change.transpose());
  ambiguity_by_band = squared_error(basis, ambiguity);
  noise_gain_by_band = squared_error(basis, noise_gain);
  squared_degree = state.rowwise().squaredNorm().cwiseMin(1);
}

LocalMap::LocalMap(int scores, int bands)
    : stokes(Weights::Constant(scores, map_row_length(bands), not_a_number)),
      ambiguity_by_band(Vector::Constant(bands, NAN)),
      noise_gain_by_band(ambiguity_by_band),
      squared_degree(ambiguity_by_band) {}

}  // namespace spi
