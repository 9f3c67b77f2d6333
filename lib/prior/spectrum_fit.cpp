// D. J. C. MacKay, "Bayesian interpolation", Neural Computation 4, 415 (1992): comparing models by their evidence.
// J. A. Hoeting, D. Madigan, A. E. Raftery and C. T. Volinsky, "Bayesian model averaging: a tutorial", Statistical
// Science 14, 382 (1999): the mixture's mean and variance.
#include "prior/spectrum_fit.hpp"

#include <algorithm>
#include <cmath>
#include <list>

#include "numeric/statistics.hpp"

namespace spi {
namespace {

constexpr double model_error = 0.002;   // of each reading: no optics match their model better
constexpr double overhang_error = 0.2;  // of the part of a reading from past the outermost bands
constexpr double deepest_null = 0.02;   // of the light around it; the logarithm of less is all error
constexpr double temperature = 2;       // paints are not Gaussian, so each evidence counts half

// Variances of a paint's bends, from a gray card to a dye's absorption band.
constexpr std::array roughnesses{2e-4, 4e-3, 0.05, 0.6};
constexpr double rather_rough = 0.03;  // serves until the activity is known

// Beside those, a paint may be like the scene's others: a little less varied, or some times more.
constexpr std::array likenesses{0.5, 3.0};
constexpr double likeness_odds = 0.2;
constexpr double usual_roughness = 0.01;

// Lines are allowed for only where a fit leaves too much, and then in steps of ten.
constexpr double least_line_variance = 1e-4;
constexpr int line_decades = 6;
constexpr double white_line_share = 0.3;  // for the kinks where a line meets the continuum, and for unmeasured noise
constexpr double line_caution = 5;        // lines are sparse, and pass for fringes more often than Gaussian ones would
constexpr double strong_lines = 5e-3;     // fainter ones are mostly noise, which is Gaussian
constexpr double excess_residual = 1.3;

constexpr int most_rough_steps = 8;
constexpr double settled_change = 0.03;  // RMS, of the state: the last pass mends that much
constexpr int newton_steps = 5;
constexpr int steady_steps = 3;
constexpr double longest_change = 0.6;  // RMS, of the state in one step
constexpr double hopeless_cost = 25;    // above the best, with room for the linearization's error
constexpr double least_weight = 1e-3;
constexpr double widest_log = 12;  // log S0 stays this near the readings'

bool fits(const Posterior& posterior) {
  return posterior.misfit < excess_residual * static_cast<double>(posterior.s0.size());
}

}  // namespace

/// The readings are S0 × (unpolarized + polarized × coefficients).
struct SpectrumFit::Design {
  Vector unpolarized;
  Matrix polarized;
  Matrix basis;
};

/// One finish on one kind of paint. Its unknowns have a standard normal prior.
struct SpectrumFit::Hypothesis {
  const Finish* finish;
  const Cholesky* covariance;
  Cholesky hessian;
  Vector unknowns;
  double roughness;
  double complexity;  // the part of the cost that the unknowns do not change
  double misfit;
  Vector log_s0 = {};
  double weight = 0;

  double cost() const { return complexity + misfit / temperature; }
};

std::vector<std::vector<int>> group_by_state(const std::vector<const Posterior*>& posteriors, double least_degree) {
  constexpr double distinct_states = 0.2;  // on the Poincaré sphere; nearer ones would share their errors
  std::vector<std::vector<int>> groups;
  std::vector<Matrix> states;
  for (int index = 0; index < std::ssize(posteriors); ++index) {
    const Matrix state = posteriors[index]->state() / std::sqrt(posteriors[index]->s0.size());
    if (state.norm() < least_degree) continue;
    const auto alike =
        std::ranges::find_if(states, [&](const Matrix& other) { return (other - state).norm() < distinct_states; });
    if (alike != states.end()) {
      groups[alike - states.begin()].push_back(index);
    } else {
      states.push_back(state);
      groups.push_back({index});
    }
  }
  return groups;
}

Vector squared_error(const Matrix& basis, const Matrix& covariance) {
  const Index terms = basis.cols();
  Matrix summed = Matrix::Zero(terms, terms);
  for (int component = 0; component < 3; ++component)
    summed += covariance.block(component * terms, component * terms, terms, terms);
  return product(basis, summed).cwiseProduct(basis).rowwise().sum();
}

SpectrumFit::SpectrumFit(const SpectralPrior& prior, const Illumination& light, const Observation& spectrum)
    : prior_(prior),
      light_(light),

      least_modulation_(deepest_null * prior.fine_rows.col(0).mean()) {
  const Vector above_noise = spectrum.readings.cwiseMax(spectrum.noise);
  const Vector around = (prior.smoother * above_noise.cwiseQuotient(light.lamp)).cwiseProduct(light.lamp);
  const Eigen::ArrayXd readings = above_noise.cwiseMax(deepest_null * around);
  const Eigen::ArrayXd relative_error = square(model_error) +
                                        (overhang_error * prior.model.overhang()).array().square() +
                                        light.row_error.array().square();
  variances_ =
      (spectrum.noise.array() / readings).square() + relative_error * (around.array() / readings).max(1).square();
  logs_ = readings.log() - light.log_mean.array();
  offset_ = light.log_mean.array() + logs_.mean();
  logs_.array() -= logs_.mean();
  follow_s0(around);
  activity_.setOnes();
}

void SpectrumFit::follow_s0(const Vector& s0) {
  const auto at_centers = [&](Vector logs) -> Vector {
    logs.array() -= logs.mean();
    if (light_.unsampling.size() == 0) return logs;
    return light_.unsampling * logs;
  };
  fine_light_ = light_.fine_lamp.array() *
                prior_.model.interpolate(at_centers(s0.cwiseQuotient(light_.lamp).array().log())).array().exp();
  const Vector paint = s0.array().log() - light_.log_mean.array();
  activity_ = prior_.activity(at_centers(paint));
  // A white reference tells the lamp's color from the paints' mean.
  const Vector body = prior_.white.size() > 0 ? Vector(s0.array().log()) : paint;
  gloss_ = (body.mean() - body.array()).exp();
}

SpectrumFit::Design SpectrumFit::design_for(const Matrix& fine_rows) const {
  const auto& model = prior_.model;
  const Index smooth = prior_.fine_basis.cols();
  const Matrix rows = model.weighted_mean(fine_rows, fine_light_);
  Design design{rows.col(0), Matrix(prior_.bands(), 3 * prior_.terms()), Matrix(prior_.bands(), prior_.terms())};
  design.basis << model.weighted_mean(prior_.fine_basis, fine_light_), gloss_;
  const Matrix under_lamp = model.weighted_mean(fine_rows, light_.fine_lamp);
  for (int component = 0; component < 3; ++component) {
    design.polarized.middleCols(component * prior_.terms(), smooth) =
        model.weighted_mean(fine_rows.col(1 + component).asDiagonal() * prior_.fine_basis, fine_light_);
    design.polarized.col(component * prior_.terms() + smooth) = under_lamp.col(1 + component).cwiseProduct(gloss_);
  }
  return design;
}

Cholesky SpectrumFit::factorize(Matrix of_s0, double line_variance) const {
  if (line_variance > 0) of_s0 += line_variance * prior_.lines;
  of_s0.diagonal() += variances_;
  of_s0.diagonal().array() += white_line_share * line_variance;
  return Cholesky(std::move(of_s0));
}

Matrix SpectrumFit::paint_covariance(double roughness, const Vector& activity) const {
  return light_.as_seen(prior_.paint_covariance(roughness, activity));
}

Vector SpectrumFit::floored(const Vector& modulation) const { return modulation.cwiseMax(least_modulation_); }

/// Adds a hypothesis for each finish, solved as if the logarithm were linear about `start`.
void SpectrumFit::linearize(const Design& design, const Cholesky& covariance, const Vector& start, double roughness,
                            std::vector<Hypothesis>& into) const {
  const Index count = start.size();
  const Vector modulation = floored(design.unpolarized + design.polarized * start);
  Matrix columns(prior_.bands(), count + 1);
  columns.leftCols(count) = modulation.cwiseInverse().asDiagonal() * design.polarized;
  columns.col(count) = logs_ - modulation.array().log().matrix() + columns.leftCols(count) * start;
  columns = covariance.whiten(std::move(columns));
  const Matrix gram = product(columns.transpose(), columns);
  const auto add = [&](const Finish& finish) {
    const Matrix reduced = product(finish.factor.transpose(), gram.topRows(count));
    Matrix hessian = product(reduced.leftCols(count), finish.factor);
    hessian.diagonal().array() += 1;
    Cholesky factor(std::move(hessian));
    const double gain = reduced.col(count).dot(factor.solve_vector(reduced.col(count)));
    // Refinement starts from this finish's nearest match of `start`, where the linearization holds.
    Vector unknowns = factor.solve_vector(reduced.leftCols(count) * start);
    const double complexity =
        (covariance.log_determinant() + factor.log_determinant()) / temperature - 2 * std::log(finish.weight);
    into.push_back({&finish, &covariance, std::move(factor), std::move(unknowns), roughness, complexity,
                    gram(count, count) - gain});
  };
  std::ranges::for_each(prior_.finishes, add);
  if (light_.finish) add(*light_.finish);
}

/// Steps with the exact gradient and the Hessian of the linearization.
void SpectrumFit::refine(const Design& design, Hypothesis& hypothesis) const {
  const Matrix& factor = hypothesis.finish->factor;
  Vector step = Vector::Zero(hypothesis.unknowns.size());
  hypothesis.misfit = INFINITY;
  for (int round = 0; round <= newton_steps; ++round) {
    const Vector trial = hypothesis.unknowns + step;
    const Vector modulation = floored(design.unpolarized + design.polarized * (factor * trial));
    const Vector residual = logs_.array() - modulation.array().log();
    const Vector weighted = hypothesis.covariance->solve_vector(residual);
    const double misfit = residual.dot(weighted) + trial.squaredNorm();
    if (!(misfit < hypothesis.misfit)) {
      step /= 3;
      continue;
    }
    hypothesis.unknowns = trial;
    hypothesis.misfit = misfit;
    hypothesis.log_s0 = residual - variances_.cwiseProduct(weighted);
    const Vector gradient =
        factor.transpose() * (design.polarized.transpose() * weighted.cwiseQuotient(modulation)) - trial;
    step = hypothesis.hessian.solve_vector(gradient);
    constexpr double negligible_gain = 0.05;
    if (step.dot(gradient) < negligible_gain) break;
    // The logarithm's tangent overshoots strong fringes.
    const Matrix change = design.basis * (factor * step).reshaped(prior_.terms(), 3);
    step /= std::max(1.0, change.norm() / std::sqrt(prior_.bands()) / longest_change);
  }
}

/// Keeps the hypotheses that have a chance, refined and weighted. Returns their joint cost.
double SpectrumFit::weigh(const Design& design, std::vector<Hypothesis>& hypotheses) const {
  const auto least_cost = [&] { return std::ranges::min_element(hypotheses, {}, &Hypothesis::cost)->cost(); };
  std::erase_if(hypotheses,
                [limit = least_cost() + hopeless_cost](const Hypothesis& each) { return each.cost() > limit; });
  for (auto& each : hypotheses) refine(design, each);
  const double least = least_cost();
  double total = 0;
  for (auto& each : hypotheses) total += each.weight = std::exp((least - each.cost()) / 2);
  for (auto& each : hypotheses) each.weight /= total;
  return least - 2 * std::log(total);
}

Posterior SpectrumFit::mixture(const Design& design, std::vector<Hypothesis>& hypotheses, double line_variance) const {
  const double cost = weigh(design, hypotheses);
  const Index count = design.polarized.cols();
  Posterior posterior{Vector::Zero(prior_.bands()), design.basis, Vector::Zero(count), Matrix::Zero(count, count)};
  posterior.cost = cost;

  posterior.finish_covariance = posterior.covariance;
  for (const auto& each : hypotheses) {
    posterior.coefficients += each.weight * (each.finish->factor * each.unknowns);
    posterior.s0 += each.weight * each.log_s0;

    if (each.finish == &prior_.finishes.front()) posterior.matte += each.weight;

    posterior.misfit += each.weight * each.misfit;
    posterior.roughness += each.weight * std::log(each.roughness);
  }
  for (const auto& each : hypotheses) {
    if (each.weight < least_weight) continue;
    const Matrix spread = each.hessian.whiten(each.finish->factor.transpose());
    const Vector apart = each.finish->factor * each.unknowns - posterior.coefficients;
    if (each.finish->curve_covariance.size() > 0) posterior.covariance += each.weight * each.finish->curve_covariance;
    posterior.finish_covariance += each.weight * each.finish->covariance;
    posterior.covariance += each.weight * (product(spread.transpose(), spread) + apart * apart.transpose());
  }
  posterior.s0 = (posterior.s0.cwiseMin(widest_log).cwiseMax(-widest_log) + offset_).array().exp();
  const Vector modulation = floored(design.unpolarized + design.polarized * posterior.coefficients);
  posterior.unsmoothed = (logs_ + offset_).array() - modulation.array().log();
  posterior.log_variances = variances_;
  posterior.readings = posterior.s0.cwiseProduct(modulation);
  posterior.sensitivity = modulation.cwiseInverse().asDiagonal() * design.polarized;
  posterior.roughness = std::exp(posterior.roughness);
  posterior.line_variance = line_variance;
  return posterior;
}

/// For a rather rough paint with these lines, until the state has settled.
Posterior SpectrumFit::rough_fit(Vector start, double line_variance) {
  const auto covariance = factorize(paint_covariance(rather_rough, Vector::Ones(prior_.bands())), line_variance);
  for (int step = 1;; ++step) {
    const auto design = design_for(prior_.fine_rows);
    std::vector<Hypothesis> hypotheses;
    linearize(design, covariance, start, rather_rough, hypotheses);
    auto posterior = mixture(design, hypotheses, line_variance);
    follow_s0(posterior.s0);
    const Matrix change = design.basis * (posterior.coefficients - start).reshaped(prior_.terms(), 3);
    if (step == most_rough_steps || change.norm() < settled_change * std::sqrt(prior_.bands())) return posterior;
    start = posterior.coefficients;
  }
}

/// Lines would explain any fringe that has not been found yet, so they are tried last.
Posterior SpectrumFit::first_fit() {
  const Vector unpolarized = Vector::Zero(3 * prior_.terms());
  auto best = rough_fit(unpolarized, 0);
  for (int decade = 0; decade < line_decades && !fits(best); ++decade) {
    auto trial = rough_fit(unpolarized, least_line_variance * std::pow(10, decade));
    if (trial.cost < best.cost) best = std::move(trial);
  }
  if (best.line_variance > strong_lines) best = rough_fit(unpolarized, line_caution * best.line_variance);
  return best;
}

Posterior SpectrumFit::solve(const Posterior* start) {
  if (start) follow_s0(start->s0);
  // The lamp may have taken over the lines since.
  const Posterior latest = start && start->line_variance == 0 && fits(*start) ? *start : first_fit();
  follow_s0(latest.s0);

  const auto design = design_for(prior_.fine_rows);
  std::list<Cholesky> covariances;
  std::vector<Hypothesis> hypotheses;
  const auto add = [&](Matrix of_s0, double roughness) {
    linearize(design, covariances.emplace_back(factorize(std::move(of_s0), latest.line_variance)), latest.coefficients,
              roughness, hypotheses);
  };
  if (light_.paints.size() > 0) {
    const Matrix unlike = light_.unlike_share * paint_covariance(usual_roughness, activity_);
    for (const double likeness : likenesses) add((likeness * light_.paints + unlike).array() + 1, usual_roughness);
    for (auto& each : hypotheses) each.complexity -= 2 * std::log(likeness_odds);
  }
  for (const double roughness : roughnesses) add(paint_covariance(roughness, activity_), roughness);
  return mixture(design, hypotheses, latest.line_variance);
}

void SpectrumFit::hold(const Posterior* posterior) {
  if (posterior) follow_s0(posterior->s0);
  held_ = factorize(paint_covariance(posterior ? posterior->roughness : rather_rough, activity_),
                    posterior ? posterior->line_variance : 0);
}

double SpectrumFit::steady_cost(const Matrix& fine_rows) const {
  constexpr double prior_precision = 4;  // of each component: any state will do
  constexpr double most_depth = 0.98;    // of a fringe, so that no reading is predicted to vanish
  const Matrix rows = prior_.model.weighted_mean(fine_rows, fine_light_);
  Eigen::Vector3d state = Eigen::Vector3d::Zero();
  double cost = 0;
  Matrix columns(rows.rows(), 4);
  for (int step = 0; step < steady_steps; ++step) {
    const Vector modulation = floored(rows.col(0) + rows.rightCols(3) * state);
    columns << modulation.cwiseInverse().asDiagonal() * rows.rightCols(3), logs_ - modulation.array().log().matrix();
    columns = held_->whiten(std::move(columns));
    const Eigen::Matrix4d gram = columns.transpose().lazyProduct(columns);
    const Vector gradient = gram.col(3).head(3) - prior_precision * state;
    const Vector change =
        Cholesky(gram.topLeftCorner(3, 3) + prior_precision * Eigen::Matrix3d::Identity()).solve_vector(gradient);
    cost = (gram(3, 3) + prior_precision * state.squaredNorm() - gradient.dot(change)) / temperature;
    state += change;
    const double depth = (-(rows.rightCols(3) * state).array() / rows.col(0).array()).maxCoeff();
    state /= std::max(1.0, depth / most_depth);
  }
  return cost;
}

double SpectrumFit::cost(const Matrix& fine_rows, const Vector& start) const {
  const auto design = design_for(fine_rows);
  std::vector<Hypothesis> hypotheses;
  linearize(design, *held_, start, rather_rough, hypotheses);
  return weigh(design, hypotheses);
}

}  // namespace spi
