#include "demod/reconstructor.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/parallel.hpp"
#include "base/text.hpp"
#include "cube/empty_bands.hpp"
#include "instrument/editing.hpp"
#include "numeric/rows.hpp"
#include "numeric/statistics.hpp"
#include "prior/white_polarization.hpp"
#include "spectrometer/spectrometer.hpp"

namespace spi {
namespace {

constexpr int most_groups = 1024;         // a fit's time grows with the cube of their number
constexpr int frames_between_tests = 40;  // of the plates, while a scene changes only in parts

// Sharp features of S0, as an RMS share of it. Real paints have less; more is fringes that the optics' model lacks.
constexpr double usual_sharpness = 0.05;

Bands bands_of(const Format& input) {
  if (input.quantity != "intensity")
    throw Error(Fault::stream, "This cube holds ", input.quantity,
                ", not a spectrometer's readings. Only those can be demodulated.");
  if (input.wavelengths.empty()) {
    throw Error(Fault::stream,
                "The cube has no wavelengths, so its fringes cannot be read. Give them to cubesrc with wavelengths=, "
                "as a list or a file.");
  }
  Bands bands{Vector::Map(input.wavelengths.data(), input.bands), Vector::Zero(input.bands)};
  if (!input.fwhm.empty()) bands.fwhm = Vector::Map(input.fwhm.data(), input.bands);
  if (bands.nm.minCoeff() < shortest_nm || bands.nm.maxCoeff() > longest_nm) {
    throw Error(Fault::stream, "The cube's wavelengths run from ", bands.nm.minCoeff(), " to ", bands.nm.maxCoeff(),
                " nm, and the optics are known from ", shortest_nm, " to ", longest_nm,
                " nm. Check their unit, or give cubesrc wavelengths=.");
  }
  return bands;
}

/// What the optics themselves cannot see. Bands that see still less are refused: no assumption is meant for that.
std::vector<Stokes> unseen_by(const Modulator& modulator, const Bands& bands) {
  auto unseen = unseen_directions(modulator.measurement_matrix(bands));
  constexpr int plenty = 997;
  const Bands ideal{Vector::LinSpaced(plenty, std::max(shortest_nm, bands.nm.minCoeff() / 2),
                                      std::min(longest_nm, bands.nm.maxCoeff() * 2)),
                    Vector::Zero(plenty)};
  const auto rank =
      4 - std::ssize(modulator.measured ? unseen : unseen_directions(modulator.measurement_matrix(ideal)));
  if (rank < 2 && bands.count() > 1) {
    throw Error(Fault::settings,
                "The instrument's [modulator] writes no fringes, so it measures no polarization. It needs a "
                "[[modulator.retarder]] with a thickness, at an angle to the polarizer.");
  }
  if (bands.count() < 2 * rank || 4 - std::ssize(unseen) < rank) {
    throw Error(
        Fault::stream,
        "The cube has too few bands, or too wide ones, to separate the Stokes components: ", bands.count(), " from ",
        bands.nm.minCoeff(), " to ", bands.nm.maxCoeff(), " nm. It needs at least ", 2 * rank,
        " that span a whole fringe and are narrower than one. Record more bands, or choose plates that suit these.");
  }
  return unseen;
}

}  // namespace

int most_clusters_for(Index bands) {
  // A fit takes a millisecond at the paper's 72 bands, and a scene should take well under a second.
  constexpr double usual_clusters = 192;
  constexpr double usual_bands = 72;
  constexpr double least_clusters = 8;
  return static_cast<int>(std::clamp(usual_clusters * std::pow(usual_bands / static_cast<double>(bands), 1.5),
                                     least_clusters, usual_clusters));
}

Reconstructor::Reconstructor(const Format& input, Instrument instrument, const ReconstructionOptions& options)
    : input_(input),
      instrument_(std::move(instrument)),
      options_(options),
      bands_(bands_of(input)),
      remapped_by_(lenslets_behind(input)),
      unseen_(unseen_by(need(instrument_, &Instrument::modulator, "modulator"), bands_)),
      completion_(completion_for(unseen_, instrument_.modulator->assume)),
      calibration_(*instrument_.modulator, bands_.nm.mean(), options.self_calibrate, options.pace.live),
      calibrated_text_(text_of(instrument_)) {}

bool Reconstructor::serves(const Format& input, const Instrument& instrument,
                           const ReconstructionOptions& options) const {
  auto alike = input;
  alike.rate = input_.rate;
  return alike == input_ && instrument == instrument_ && options == options_;
}

Format Reconstructor::output_for(const Format& input) const {
  auto output = cube_from(input, Media::stokes, 4, input.bands);
  output.wavelengths = input.wavelengths;
  output.fwhm = input.fwhm;
  output.unseen = unseen_;
  output.error_bars = true;
  if (!unseen_.empty())
    output.set_note(cat("assumed ", assumption_names[static_cast<int>(instrument_.modulator->assume)]));

  output.instrument = calibrated_text_;
  output.set_note("uncalibrated", calibration_.searching());
  output.set_note("self-calibrated", calibration_.belief().held);
  return output;
}

void Reconstructor::prepare_optics(const Job& job) {
  const auto modulator = calibration_.modulator();
  method_.reset();
  groups_.reset();  // until all is ready, in case the job is cancelled
  BandGroups groups(bands_, modulator, empty_);
  if (groups.count() > most_groups) {
    throw Error(Fault::stream, "The fringes of these plates need ", groups.count(),
                " bands to follow, past the limit of ", most_groups, ". Reconstruct the spectrum in parts.");
  }
  rows_ = groups.measurement_matrix(modulator);
  if (groups.count() < 8 - 2 * std::ssize(unseen_) || unseen_directions(rows_).size() > unseen_.size()) {
    throw Error(Fault::stream,
                "Too few bands hold data to separate the Stokes components: the others are all NaN or zero.");
  }
  Vector white;
  if (white_) {
    constexpr double darkest_white = 1e-4;  // of the brightest band; it keeps the logarithm finite
    white = groups.mean_of(Vector::Map(input_.white.data(), input_.bands).cwiseQuotient(white_->readings));
    white = (white.array() > darkest_white * white.maxCoeff()).select(white / white.maxCoeff(), darkest_white);
  }
  prior_ = std::make_shared<SpectralPrior>(groups, modulator, std::move(white));
  // More clusters follow a continuum of paints better. But lenslets never see an edge quite alike, and the further
  // clusters would go to those edges, and take their misregistration for polarization.
  constexpr int thorough_clusters = 3;
  const int factor = options_.pace.thorough && !remapped_by_ ? thorough_clusters : 1;
  method_.emplace(prior_, completion_, factor * most_clusters_for(groups.count()), options_.pace);
  equalizers_.clear();
  if (remapped_by_ && groups.trivial()) equalizers_.push_back(Equalizer::for_remap(*remapped_by_, modulator, job));
  if (modulator.measured && modulator.measured->varies_over_field()) {
    equalizers_.push_back(Equalizer::for_field(*modulator.measured, groups.nm(), input_.width, input_.height, job));
  }
  if (equalizers_.empty()) equalizers_.emplace_back();
  groups_ = std::move(groups);
}

/// Fractions of a white reference, as the readings that they would be if that white's S0 were 1.
CubeView Reconstructor::unwhitened(CubeView cube, const Job& job) {
  if (input_.white.empty()) return cube;
  if (!white_) white_.emplace(*instrument_.modulator, bands_, Vector::Map(input_.white.data(), input_.bands), job);
  unwhitened_.reshape(cube.count, cube.height, cube.width);
  parallel_each(cube.count, [&](int band) {
    combine_rows(cube.plane(band), static_cast<float>(white_->readings[band]), cube.plane(band), 0,
                 unwhitened_.plane(band), static_cast<int>(cube.area()));
  });
  return unwhitened_;
}

Readings Reconstructor::prepare_readings(CubeView cube) {
  if (!groups_->trivial()) {
    staged_[0].reshape(groups_->count(), cube.height, cube.width);
    groups_->bin(cube, staged_[0]);
    cube = staged_[0];
  }
  if (equalizers_.size() > 1) {
    staged_[1].reshape(cube.count, cube.height, cube.width);
    equalizers_.front().apply(cube, staged_[1]);
    cube = staged_[1];
  }
  return {cube, equalizers_.back()};
}

void Reconstructor::test_plates(const Job& job) {
  const auto& clusters = method_->clusters();
  std::vector<std::size_t> order(clusters.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t index) {
    return clusters[index].pixels * clusters[index].spectrum.readings.sum();
  });
  std::vector<const Observation*> spectra;
  std::vector<const Posterior*> posteriors;
  for (const auto index : order) {
    if (clusters[index].pixels == 0) continue;
    spectra.push_back(&clusters[index].spectrum);
    posteriors.push_back(&method_->posteriors()[index]);
  }
  calibration_.offer(prior_, spectra, posteriors, job);
  plates_untested_ = false;
  frames_since_test_ = 0;
}

/// The prior explains anything as a sharp S0, so the fit is judged by how sharp S0 has had to be.
void Reconstructor::judge_fit() {
  const auto& subspace = method_->scene().subspace;
  const Vector& log_lamp = method_->light().log_mean;
  const Sharpness sharpness(*prior_);
  double power = 0;
  double unexplained = 0;
  double pixels = 0;
  for (std::size_t index = 0; index < method_->clusters().size(); ++index) {
    const auto& cluster = method_->clusters()[index];
    const auto& posterior = method_->posteriors()[index];
    const Vector readings = posterior.readings.cwiseQuotient(subspace.noise);
    power += cluster.pixels * readings.squaredNorm();
    unexplained += cluster.pixels *
                   readings.cwiseProduct(sharpness.of(posterior.s0.array().log() - log_lamp.array())).squaredNorm();
    pixels += cluster.pixels;
  }
  const auto bands = static_cast<double>(log_lamp.size());
  fit_.poor_fit = unexplained > square(usual_sharpness) * power;
  fit_.spectral_lines = sharpness.has_lines(log_lamp);
  fit_.residual = subspace.noise_known ? std::sqrt(1 + unexplained / (pixels * bands)) : NAN;
}

Report Reconstructor::run(const Frame& input, Frame& output, const Solver& solve, const Job& job) {
  const auto cube = unwhitened(input.cube(), job);
  // Behind remap, bands are mixed before anything else, so none can be left out.
  auto empty = remapped_by_ ? std::vector<bool>(input_.bands) : empty_bands(input.cube());
  if (!groups_ || empty != empty_) {
    empty_ = std::move(empty);
    prepare_optics(job);
  }
  std::optional<Readings> readings(prepare_readings(cube));
  auto change = method_->follow(*readings, job);
  if (change != LiveMethod::Change::none) plates_untested_ = true;
  if (change == LiveMethod::Change::whole_scene) frames_since_test_ = frames_between_tests;
  if (plates_untested_ && frames_since_test_++ >= frames_between_tests && !calibration_.busy() &&
      method_->knows_a_scene())
    test_plates(job);
  const bool was_held = calibration_.belief().held;
  const bool plates_moved = calibration_.update();
  if (plates_moved || was_held != calibration_.belief().held)
    calibrated_text_ = text_of(with_plates(instrument_, calibration_.modulator().retarders));
  if (plates_moved) {
    prepare_optics(job);
    readings.emplace(prepare_readings(cube));
    change = method_->follow(*readings, job);
  }
  if (!method_->knows_a_scene()) fit_ = {};
  if (change == LiveMethod::Change::whole_scene) judge_fit();

  const auto& subspace = method_->scene().subspace;
  const auto estimate = method_->estimate(calibration_.belief().squared_error);
  if (!groups_->trivial()) coarse_.reshape(4 * groups_->count(), input_.height, input_.width);
  const CubeSpan stokes = groups_->trivial() ? output.cube() : coarse_;
  output.errors = estimate;
  if (solve) {
    const bool lamp_known = method_->knows_a_scene() && !white_;
    const Vector lamp = lamp_known ? method_->light().lamp : Vector::Ones(groups_->count());
    if (auto errors =
            solve({*readings, subspace, prior_->model.nm(), rows_, *estimate, lamp, completion_, job}, stokes))
      output.errors = std::move(errors);
  } else if (output.may_defer && groups_->trivial()) {
    output.deferred = estimate;
  } else {
    estimate->write(stokes);
  }
  if (!groups_->trivial()) {
    groups_->refine(coarse_, cube, calibration_.modulator(), !subspace.noise_known, output.cube());
    output.errors = with_bands(output.errors, groups_->group_of_each_band());
  }

  Report report = fit_;
  if (subspace.noise_known) report.noise = subspace.noise.norm() / std::sqrt(groups_->count());
  report.poor_fit = fit_.poor_fit || calibration_.belief().contradicted;
  report.clusters = static_cast<int>(estimate->maps.size()) - 1;
  report.change = change;
  output.format = output_for(input.format);
  output.format.set_note("spectral-lines", report.spectral_lines);
  output.format.set_note("poor-fit", report.poor_fit);
  if (groups_->largest() > 1)
    output.format.set_note(cat("polarization from bins of up to ", groups_->largest(), " bands"));
  return report;
}

}  // namespace spi
