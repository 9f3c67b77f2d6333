#include "calibrate/design/assessment.hpp"

#include "base/parallel.hpp"
#include "base/text_table.hpp"
#include "demod/methods/rivals.hpp"
#include "numeric/kernels.hpp"
#include "numeric/linear_algebra.hpp"
#include "numeric/statistics.hpp"
#include "optics/unseen.hpp"
#include "polarimeter/filter_design.hpp"
#include "prior/resolution.hpp"
#include "spectrometer/spectrometer.hpp"

namespace spi {
namespace {

constexpr Index most_bands = 512;

std::string rank_text(const std::vector<Stokes>& unseen) {
  std::vector<std::string> missing;
  std::ranges::transform(unseen, std::back_inserter(missing), describe);
  std::vector<std::string> seen;
  std::ranges::transform(seen_combinations(unseen), std::back_inserter(seen), describe);
  return cat("Rank ", seen.size(), " of 4. Measured: ", join(seen, ", "),
             ".\nUnseen: ", missing.empty() ? "nothing" : join(missing, ", "), ".\n");
}

/// Neighbours averaged, where there are too many to assess quickly. Returns how many went into each.
Index thin_out(Bands& bands) {
  const auto group = ceil_div(bands.count(), most_bands);
  if (group == 1) return group;
  const auto means = [&](const Vector& values) -> Vector {
    return Matrix::Map(values.data(), group, bands.count() / group).colwise().mean();
  };
  bands = {means(bands.nm), means(bands.fwhm)};
  return group;
}

}  // namespace

Sampled::Sampled(const Instrument& instrument, double fwhm_nm) {
  std::optional<Spectrometer> spectrometer;
  if (instrument.spectrograph || (instrument.lenslets && instrument.filter)) {
    bands = spectrometer.emplace(instrument).bands;
  } else {
    const auto& range = need(instrument, &Instrument::bands, "bands");
    bands = instrument.filter.value_or(Dispersion())
                .bands_at(Vector::LinSpaced(range.count, range.first_nm, range.last_nm));
  }
  if (bands.count() < 8)
    throw Error(Fault::settings, "The instrument has ", bands.count(), " bands, and fringes need at least 8.");
  if (fwhm_nm > 0) bands.fwhm.setConstant(fwhm_nm);
  if (bands.nm[0] > bands.nm[1]) bands = {bands.nm.reverse(), bands.fwhm.reverse()};
  const auto last = bands.count() - 1;
  step_nm.resize(bands.count());
  step_nm << bands.nm[1] - bands.nm[0], bands.nm.tail(last) - bands.nm.head(last);
  if (!spectrometer || !spectrometer->lenslets) return;
  // More bands than lenslets are no more samples.
  const auto strips = plan_strips(*spectrometer->lenslets);
  const Vector& nm = strips[strips.size() / 2].nm;
  if (nm.size() > 1) step_nm = step_nm.cwiseMax((nm.maxCoeff() - nm.minCoeff()) / static_cast<double>(nm.size() - 1));
}

Assessment::Assessment(const Modulator& modulator, const Sampled& sampled, double reading_noise)
    : bands(sampled.bands), noise(reading_noise) {
  const Index group = thin_out(bands);
  const double spacing =
      (sampled.bands.nm.maxCoeff() - sampled.bands.nm.minCoeff()) / static_cast<double>(sampled.bands.count() - 1);
  const double sigma = noise * std::sqrt(std::max(1.0, sampled.step_nm.mean() / spacing) / static_cast<double>(group));
  const auto count = bands.count();
  rows = modulator.measurement_matrix(bands);
  unseen = unseen_directions(rows);
  seen = seen_combinations(unseen);
  contrast.resize(count);
  per_fringe.resize(count);
  for (Index band = 0; band < count; ++band) {
    const double frequency = modulator.fringe_frequency(bands.nm[band]);
    contrast[band] = modulator.measured
                         ? rows.row(band).tail(3).norm() / rows(band, 0)
                         : std::exp(-2 * square(std::numbers::pi * frequency * bands.fwhm[band] / fwhm_in_sigmas));
    per_fringe[band] = frequency > 0 ? 1 / (frequency * sampled.step_nm[band * group]) : NAN;
  }
  const double length = 1.5 * separating_length(rows, positions_of(bands.nm));
  resolution_nm = std::min(1.0, fwhm_in_sigmas * length / 2) * (bands.nm.maxCoeff() - bands.nm.minCoeff());
  const Matrix filter = channel_filter(rows, bands.nm, length);
  const auto [strengths, directions] = eigen_decomposition(rows.transpose() * rows);
  const auto rank = std::ssize(seen);
  band_noise.resize(count, rank);
  mean_noise.resize(rank);
  for (Index index = 0; index < rank; ++index) {
    const Eigen::RowVector4d combination(seen[index].data());
    for (Index band = 0; band < count; ++band)
      band_noise(band, index) =
          sigma * (combination * Matrix(filter(Eigen::seqN(band, 4, count), Eigen::seq(0, count - 1)))).norm();
    mean_noise[index] =
        sigma *
        (combination * directions.leftCols(rank) * strengths.head(rank).cwiseSqrt().cwiseInverse().asDiagonal()).norm();
  }
}

std::string Assessment::report() const {
  constexpr Index most_rows = 10;
  TextTable table{{{"nm", "Contrast", "Samples to a fringe"}}};
  for (const auto& combination : seen) table.rows[0].push_back("Noise in " + describe(combination));
  const auto shown = std::min(bands.count(), most_rows);
  for (Index row = 0; row < shown; ++row) {
    const auto band = row * (bands.count() - 1) / (shown - 1);
    table.rows.push_back({TextTable::fixed(bands.nm[band], 1), TextTable::fixed(100 * contrast[band], 1) + "%",
                          TextTable::fixed(per_fringe[band], 1)});
    for (const double value : band_noise.row(band)) table.rows.back().push_back(TextTable::fixed(value, 4));
  }
  table.rows.push_back({"all", "", ""});
  for (const double value : mean_noise) table.rows.back().push_back(TextTable::fixed(value, 4));
  auto text =
      cat(rank_text(unseen), "\n", table.aligned(),
          "\nContrast and samples are those of the fastest fringe. Noise is that of one pixel without denoising, as a "
          "fraction of S0,\nif each reading's is ",
          noise, " of S0 and the state is taken over ", TextTable::fixed(resolution_nm, 0),
          " nm; \"all\" is for a state that is the same in all bands.\n");
  if (contrast.minCoeff() < 0.1)
    text += "The bands are too wide for these plates: under 10% of the contrast is left. Use thinner ones.\n";
  if (per_fringe.minCoeff() < 2.5)
    text += "The fastest fringe has under 2.5 samples, so it is aliased. Use thinner plates.\n";
  if (!unseen.empty())
    text +=
        "What is unseen must be assumed: see assume= under [modulator]. Two thick plates at 45 degrees to each other "
        "see all.\n";
  return text;
}

Figure Assessment::figure() const {
  const auto nm = listed(bands.nm);
  Plot modulation{"What each band reads", "nm"};
  for (int component = 0; component < 4; ++component)
    modulation.curves.push_back({cat("m", component), nm, listed(rows.col(component)), component});
  Plot noises{"Noise / S0", "nm", {}, Range{0, static_cast<float>(std::min(1.1 * band_noise.maxCoeff(), 30 * noise))}};
  for (int index = 0; index < band_noise.cols(); ++index)
    noises.curves.push_back({describe(seen[index]), nm, listed(band_noise.col(index)), index});
  Figure figure{{modulation,
                 Plot{"Contrast left of the fastest fringe", "nm", {{"", nm, listed(contrast)}}, Range{0, 1}},
                 Plot{"Samples to the fastest fringe", "nm", {{"", nm, listed(per_fringe)}}}, noises}};
  for (const auto& direction : unseen) figure.notes.push_back("unseen: " + describe(direction));
  return figure;
}

std::string assess_mosaic(double noise) {
  std::array<double, 3> variances{};
  for (const int angle : {0, 45, 90, 135}) {
    for (int component = 0; component < 3; ++component)
      variances[component] += square(noise * stokes_shares(angle)[component]);
  }
  return cat(rank_text({{0, 0, 0, 1}}), std::setprecision(3), "A mosaic writes no fringes. If each pixel's noise is ",
             noise, " of S0, a 2x2 cell has ", std::sqrt(variances[0]), " in S0, ", std::sqrt(variances[1]),
             " in S1 and ", std::sqrt(variances[2]), " in S2.\n");
}

}  // namespace spi
