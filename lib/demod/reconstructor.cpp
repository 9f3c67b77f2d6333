#include "demod/reconstructor.hpp"

#include <algorithm>
#include <cmath>

#include "base/parallel.hpp"
#include "base/text.hpp"
#include "cube/empty_bands.hpp"
#include "instrument/editing.hpp"
#include "numeric/rows.hpp"
#include "plates/white_polarization.hpp"
#include "spectrometer/spectrometer.hpp"

namespace spi {
namespace {

constexpr int most_groups = 1024;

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

void mark_dead(CubeView valid, CubeSpan stokes) {
  parallel_for(valid.height, 16, [&](int begin, int end) {
    const float* last = valid.row(0, end);
    for (const float* run = std::find(valid.row(0, begin), last, 0.0F); run != last;) {
      const float* run_end = std::find(run, last, 1.0F);
      for (int plane = 0; plane < stokes.count; ++plane)
        std::fill_n(stokes.plane(plane) + (run - valid.data), run_end - run, not_a_number);
      run = std::find(run_end, last, 0.0F);
    }
  });
}

}  // namespace

Reconstructor::Reconstructor(const Format& input, Instrument instrument, Calibrating mode)
    : input_(input),
      instrument_(std::move(instrument)),
      mode_(mode),
      bands_(bands_of(input)),
      remapped_by_(lenslets_behind(input)),
      unseen_(unseen_by(need(instrument_, &Instrument::modulator, "modulator"), bands_)),
      completion_(completion_for(unseen_, instrument_.modulator->assume)),
      calibration_(*instrument_.modulator, mode),
      calibrated_text_(text_of(instrument_)) {}

bool Reconstructor::serves(const Format& input, const Instrument& instrument, Calibrating mode) const {
  auto alike = input;

  alike.rate = input_.rate;
  return alike == input_ && instrument == instrument_ && mode == mode_;
}

Format Reconstructor::output_for(const Format& input) const {
  auto output = cube_from(input, Media::stokes, 4, input.bands);
  output.wavelengths = input.wavelengths;
  output.fwhm = input.fwhm;
  output.unseen = unseen_;
  if (!unseen_.empty())
    output.set_note(cat("assumed ", assumption_names[static_cast<int>(instrument_.modulator->assume)]));

  output.instrument = calibrated_text_;
  output.set_note("uncalibrated", calibration_.searching());
  output.set_note("self-calibrated", calibration_.found());
  return output;
}

void Reconstructor::prepare_optics(const Job& job) {
  const auto& modulator = calibration_.modulator();
  model_.reset();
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
  tolerances_.clear();
  for (std::size_t plate = 0; plate < modulator.retarders.size() && mode_ != Calibrating::off; ++plate) {
    if (const double mm = calibration_.uncertainties_mm()[plate]; mm > 0)
      tolerances_.push_back({plate, mm, rows_per_mm(modulator, plate, groups)});
  }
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

Report Reconstructor::run(const Frame& input, Frame& output, const Solver& solve, const Job& job) {
  // Behind remap, bands are mixed before anything else, so none can be left out.
  auto empty = remapped_by_ ? std::vector<bool>(input_.bands) : empty_bands(input.cube());
  if (!groups_ || empty != empty_) {
    empty_ = std::move(empty);
    prepare_optics(job);
  }
  const auto cube = unwhitened(input.cube(), job);
  std::optional<Readings> readings;
  const auto analyze = [&] {
    readings.emplace(prepare_readings(cube));
    scene_.analyze(*readings, groups_->nm(), find_subspace(*readings, 12));
    if (model_ && !model_->suits(scene_.spectra)) model_.reset();
  };
  analyze();
  const bool plates_changed = calibration_.update(scene_, !model_, *groups_, job);
  if (plates_changed) {
    calibrated_text_ = text_of(with_plates(instrument_, calibration_.modulator().retarders));
    prepare_optics(job);
    analyze();
  }
  const bool new_scene = !model_;
  if (new_scene) model_.emplace(scene_.spectra, rows_, job);

  if (!groups_->trivial()) coarse_.reshape(4 * groups_->count(), input_.height, input_.width);
  const CubeSpan stokes = groups_->trivial() ? output.cube() : coarse_;
  solve({*readings, scene_, rows_, *model_, new_scene, completion_, tolerances_, job}, stokes);
  mark_dead(scene_.valid, stokes);
  const bool noise_known = scene_.subspace.noise_known;
  if (!groups_->trivial()) groups_->refine(coarse_, cube, calibration_.modulator(), !noise_known, output.cube());
  const Report report{noise_known ? scene_.spectra.noise.norm() / std::sqrt(groups_->count()) : NAN,
                      noise_known ? model_->residual(scene_.spectra) : NAN, model_->fits_poorly(scene_.spectra),
                      model_->prior().has_lines()};
  output.format = output_for(input.format);
  output.format.set_note("spectral-lines", report.spectral_lines);
  output.format.set_note("poor-fit", report.poor_fit);
  if (groups_->largest() > 1)
    output.format.set_note(cat("polarization from bins of up to ", groups_->largest(), " bands"));
  return report;
}

}  // namespace spi
