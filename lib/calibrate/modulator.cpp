#include <numeric>

#include "base/text_table.hpp"
#include "calibrate/calibration.hpp"
#include "demod/noise/equalizer.hpp"
#include "instrument/editing.hpp"
#include "numeric/least_squares.hpp"
#include "numeric/linear_algebra.hpp"
#include "optics/state.hpp"
#include "plates/band_groups.hpp"
#include "plates/plate_fit.hpp"
#include "spectrometer/spectrometer.hpp"

namespace spi {
namespace {

constexpr double wanted_share = 1e-3;
constexpr double wanted_deg = 0.2;
constexpr double largest_residual = 0.05;

/// Captures of known states, as frames or as cubes.
class States {
 public:
  States(Bench& bench, const std::vector<Labeled>& labeled) : states_(4, labeled.size()) {
    for (Index index = 0; index < states_.cols(); ++index)
      states_.col(index) = about_file(labeled[index].location, [&] { return parse_state(labeled[index].label); });
    for (const auto& each : labeled) {
      const auto& own = captures_.emplace_back(bench.read(each.location)).format;
      const auto& first = captures_[0].format;
      if (own.media != first.media || own.width != first.width || own.height != first.height ||
          own.wavelengths != first.wavelengths)
        throw Error(Fault::reading, each.location, " differs in kind, size or bands from ", labeled[0].location,
                    ". Capture all alike.");
      if (own.media == Media::stokes || (own.media == Media::spectral && own.wavelengths.empty()) || !own.white.empty())
        throw Error(Fault::reading, each.location,
                    " must be raw frames, or a spectral cube with wavelengths and no white reference.");
    }
    const auto& format = captures_[0].format;
    if (format.media == Media::video) spectrometer_.emplace(bench.instrument);
    field = spectrometer_ ? spectrometer_->field : Box{0, 0, format.width, format.height};
  }

  /// Over a part of the field, in the bands where every capture has a value and the lamp has light.
  StateSpectra spectra(const Box& part) const {
    Bands bands;
    Matrix values;
    for (Index index = 0; index < states_.cols(); ++index) {
      const Vector own = spectrum(captures_[index], part, bands);
      values.conservativeResize(own.size(), index + 1);
      values.col(index) = own;
    }
    const Vector lamp = values.rowwise().sum();
    const double brightest = lamp.array().isFinite().select(lamp, 0).maxCoeff();
    std::vector<Index> lit;
    for (Index band = 0; band < lamp.size(); ++band) {
      if (lamp[band] > 0.005 * brightest) lit.push_back(band);
    }
    StateSpectra result{{bands.nm(lit), bands.fwhm(lit)}, values(lit, Eigen::seq(0, values.cols() - 1)), states_};
    if (lit.size() < 12 || !(result.values.colwise().mean().minCoeff() > 0))
      throw Error(Fault::reading,
                  "The captures have light in too few bands. Use a broad, smooth lamp, and expose for longer.");
    return result;
  }

  /// Undoes what remap's interpolation did to cubes' fringes. False if it did not make them.
  bool equalize(const Modulator& modulator) {
    const auto camera = spectrometer_ ? std::nullopt : lenslets_behind(captures_[0].format);
    if (!camera) return false;
    const auto equalizer = Equalizer::for_remap(*camera, modulator, {});
    for (auto& capture : captures_) {
      Cube equalized(capture.mean.count, capture.mean.height, capture.mean.width);
      equalizer.apply(capture.mean, equalized);
      capture.mean = std::move(equalized);
    }
    return true;
  }

  Box field{};

 private:
  Vector spectrum(const Capture& capture, const Box& part, Bands& bands) const {
    if (spectrometer_) {
      const auto& dispersion = spectrometer_->dispersion;
      const int bin = spectrometer_->natural_bin();
      const auto [places, values] = spectrum_of(capture.mean, dispersion, spectrometer_->boxes_seeing(part), bin);
      bands = dispersion.bands_at(places.unaryExpr([&](double place) { return dispersion.nm_at(place); }));
      const double step = (bands.nm.maxCoeff() - bands.nm.minCoeff()) / dispersion.length();
      bands.fwhm =
          (bands.fwhm.array().square() + 0.462 * (bin * bin - 1) * step * step).sqrt();  // a bin is a little wider
      return values;
    }
    const auto& format = capture.format;
    bands = {Vector::Map(format.wavelengths.data(), format.bands), Vector::Zero(format.bands)};
    if (!format.fwhm.empty()) bands.fwhm = Vector::Map(format.fwhm.data(), format.bands);
    Vector means(format.bands);
    for (int band = 0; band < format.bands; ++band) {
      const auto values = Weights::Map(capture.mean.plane(band), format.height, format.width)
                              .block(part.y, part.x, part.height, part.width)
                              .array()
                              .cast<double>();
      means[band] = values.isFinite().select(values, 0).sum() / static_cast<double>(values.isFinite().count());
    }
    return means;
  }

  Matrix states_;
  std::vector<Capture> captures_;
  std::optional<Spectrometer> spectrometer_;
};

Figure figure_of(const std::vector<Labeled>& labeled, const Vector& nm, const Matrix& measured,
                 const Matrix& predicted) {
  Plot fit{"Measured (dots) and fitted", "nm"};
  Plot misses{"Measured less fitted", "nm"};
  const auto every = Eigen::seq(0, nm.size() - 1, nm.size() / 150 + 1);
  for (int index = 0; index < measured.cols(); ++index) {
    fit.curves.push_back({"", listed(nm), listed(predicted.col(index)), index});
    fit.curves.push_back({"", listed(Vector(nm(every))), listed(Vector(measured(every, index))), index, true});
    misses.curves.push_back(
        {labeled[index].label, listed(nm), listed(Vector(measured.col(index) - predicted.col(index))), index});
  }
  return {{fit, misses}};
}

std::string poor_fit(double residual, const char* cause) {
  if (residual <= largest_residual) return "";
  return cat("The fit misses by ", TextTable::fixed(100 * residual, 1),
             "%. Check each capture's label: angles run counter-clockwise in the picture. ", cause);
}

Calibration fit_plates(const Instrument& instrument, States& states, const std::vector<Labeled>& labeled) {
  auto spectra = states.spectra(states.field);
  PlateFit fit(*instrument.modulator, spectra);
  if (states.equalize(fit.modulator)) fit = PlateFit(fit.modulator, spectra = states.spectra(states.field));
  auto& [plates, polarizer, measured, assume] = fit.modulator;
  polarizer.min_transmittance = std::clamp(polarizer.min_transmittance, 0.0, 0.9 * polarizer.max_transmittance);
  const auto with_deviation = [](double value, double deviation, int digits) {
    return cat(TextTable::fixed(value, digits), " +- ", TextTable::fixed(deviation, digits));
  };
  TextTable table{{{"Part", "Thickness or leakage", "Angle, degrees"}}};
  bool determined = 2 * fit.angles_deg.back() < wanted_deg;
  for (std::size_t index = 0; index < plates.size(); ++index) {
    auto& plate = plates[index];
    const double size = plate.material ? plate.thickness_mm : plate.retardance_waves;
    table.rows.push_back(
        {cat("Plate ", index + 1),
         with_deviation(size, size * fit.retardance_shares[index], 6) + (plate.material ? " mm" : " waves"),
         with_deviation(plate.angle_deg, fit.angles_deg[index], 3)});
    determined = determined && 2 * fit.retardance_shares[index] < (plate.material ? 1 : 10) * wanted_share &&
                 2 * fit.angles_deg[index] < wanted_deg;
    plate.tolerance_mm = 0;
  }
  table.rows.push_back({"Polarizer",
                        with_deviation(polarizer.min_transmittance / polarizer.max_transmittance, fit.leakage, 4),
                        with_deviation(polarizer.angle_deg, fit.angles_deg.back(), 3)});
  Calibration result{
      instrument,
      cat(table.aligned(),
          "\nUncertainties are those of the fit; an error in the wavelengths adds its own share to the "
          "thicknesses.\nResidual: ",
          TextTable::fixed(100 * fit.residual, 3), "% RMS of an unpolarized reading.\n"),
      figure_of(labeled, spectra.bands.nm, fit.measured, fit.predicted),
      poor_fit(fit.residual,
               "The instrument's plates must be within 8% and some 15 degrees, and its wavelengths and band widths "
               "calibrated. If the fringes change across the field, give --rows.")};
  if (result.objection.empty() && !determined) {
    result.objection =
        "These captures do not tell the plates to 0.1% and 0.2 degrees. Capture a polarizer at 0, 45, 90 and 135 "
        "degrees and a "
        "circular one, with more light or more frames.";
  }
  if (result.objection.empty()) result.instrument = with_polarizer(with_plates(instrument, plates), polarizer);
  return result;
}

/// The rows at one part of the field, with an m0 of ½.
struct FieldPoint {
  Vector nm;
  Matrix rows;
  Matrix measured;
  Matrix predicted;

  /// `exposures` are each capture's, at the wavelengths `exposure_nm`.
  FieldPoint(const StateSpectra& spectra, const std::vector<double>& exposure_nm, const Matrix& exposures) {
    std::vector<Index> order(spectra.bands.count());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](Index band) { return spectra.bands.nm[band]; });
    nm = spectra.bands.nm(order);
    measured = spectra.values(order, Eigen::seq(0, spectra.values.cols() - 1));
    for (Index capture = 0; capture < exposures.cols(); ++capture) {
      const Vector own = exposures.col(capture);
      measured.col(capture).array() /=
          nm.unaryExpr([&](double at) { return interpolate(exposure_nm, own, at); }).array();
    }
    rows = regress(spectra.states.transpose(), measured.transpose()).transpose();
    const Vector gain = 0.5 * rows.col(0).cwiseInverse();
    rows = gain.asDiagonal() * rows;
    measured = gain.asDiagonal() * measured;
    predicted = rows * spectra.states;
  }
};

Calibration measure_rows(const Instrument& instrument, States& states, const std::vector<Labeled>& labeled,
                         int points) {
  const auto& field = states.field;
  const int across = std::min(points, field.width);
  const int down = std::min(points, field.height);
  const auto part = [&](int column, int row) {
    return Box{column * field.width / across, row * field.height / down, field.width / across, field.height / down};
  };
  const auto middle = states.spectra(part(across / 2, down / 2));
  if (const auto strengths = eigen_decomposition(middle.states * middle.states.transpose()).values;
      strengths[3] < 0.005 * strengths[0]) {
    throw Error(Fault::reading,
                "Measured rows need states that span S0 to S3. Capture a polarizer at 0, 45, 90 and 135 degrees, and a "
                "right and a "
                "left circular one.");
  }
  // The plates, where they describe the optics, tell each capture's exposure.
  const Vector nodes = Vector::LinSpaced(8, middle.bands.nm.minCoeff(), middle.bands.nm.maxCoeff());
  Matrix exposures = Matrix::Ones(nodes.size(), middle.values.cols());
  bool exposures_known = false;
  if (instrument.modulator && !instrument.modulator->retarders.empty()) {
    const PlateFit fit(*instrument.modulator, middle);
    exposures_known = fit.residual < largest_residual;
    const auto terms = [&](const Vector& nm) {
      return powers_of((nm.array() - nodes.mean()) / (nodes[7] - nodes[0]), 2);
    };
    if (exposures_known)
      exposures = (terms(nodes) * regress(terms(middle.bands.nm), fit.exposures.array().log())).array().exp();
    if (exposures_known) states.equalize(fit.modulator);
  }
  TextTable csv{{{"wavelength_nm", "m0", "m1", "m2", "m3", "x", "y"}}};
  Plot spread{"m1 at each point of the field", "nm"};
  Calibration result{instrument, "", {}};
  double squares = 0;
  for (int index = 0; index < across * down; ++index) {
    const auto box = part(index % across, index / across);
    const FieldPoint point(states.spectra(box), listed(nodes), exposures);
    for (Index band = 0; band < point.nm.size(); ++band) {
      auto& row = csv.rows.emplace_back(1, TextTable::fixed(point.nm[band], 3));
      for (const double value : point.rows.row(band)) row.push_back(TextTable::fixed(value, 5));
      row.insert(row.end(), {cat(box.x + (box.width - 1) / 2.0), cat(box.y + (box.height - 1) / 2.0)});
    }
    // No passive optics have more contrast than 1.
    const Eigen::ArrayXd excess = (point.rows.rightCols(3).rowwise().norm().array() - 0.5).max(0);
    squares += (point.measured - point.predicted).array().square().mean() + excess.square().mean();
    spread.curves.push_back({"", listed(point.nm), listed(point.rows.col(1)), index});
    if (index == down / 2 * across + across / 2)
      result.figure = figure_of(labeled, point.nm, point.measured, point.predicted);
  }
  result.figure.cells.emplace_back(spread);
  const double residual = 2 * std::sqrt(squares / (across * down));
  result.report = cat(
      "Rows at ", across, "x", down, " points of the field.\n",
      exposures_known ? ""
                      : "Every capture is taken to have the same S0, since the instrument has no plates that fit.\n",
      "Residual: ",
      labeled.size() > 4 ? TextTable::fixed(100 * residual, 3) + "% RMS of an unpolarized reading.\n"
                         : "none can be given, since four captures always fit. Capture a fifth to check them.\n");
  result.objection = poor_fit(residual, "Keep the lamp and the exposure the same for all.");
  result.write_companion = [instrument, text = csv.csv()](const Path& output, bool overwrite) {
    const auto name = output.stem().string() + "-rows.csv";
    write_file(output.parent_path() / name, text, overwrite);
    return text_of(instrument, name);
  };
  return result;
}

}  // namespace

Calibration calibrate_modulator(Bench& bench, const std::vector<Labeled>& captures, int field_points) {
  const auto& nominal = bench.instrument.modulator;
  if (field_points == 0 && (!nominal || nominal->retarders.empty())) {
    throw Error(
        Fault::settings,
        "The instrument lists no [[modulator.retarder]] to start from. Add each plate with its nominal thickness and "
        "angle, or give --rows to measure the modulator without a model.");
  }
  if (captures.size() < 3) {
    throw Error(Fault::reading,
                "Fewer than three states cannot tell the fringes from the lamp's spectrum. Capture a polarizer at 0, "
                "45, 90 and "
                "135 degrees.");
  }
  States states(bench, captures);
  return field_points > 0 ? measure_rows(bench.instrument, states, captures, field_points)
                          : fit_plates(bench.instrument, states, captures);
}

}  // namespace spi
