#include <set>

#include "base/parallel.hpp"
#include "base/text_table.hpp"
#include "calibrate/calibration.hpp"
#include "calibrate/lattice.hpp"
#include "calibrate/line_finder.hpp"
#include "cube/matrix_of.hpp"
#include "instrument/editing.hpp"
#include "numeric/least_squares.hpp"
#include "numeric/statistics.hpp"

namespace spi {
namespace {

constexpr double wanted_nm = 0.5;
constexpr int strips = 8;

constexpr const char* advice =
    " Capture three or more lasers, lamp lines or band-pass filters that span the range, on a diffuser that fills the "
    "field.";

/// Lines run across the direction in which a frame varies most.
bool varies_along_columns(const cv::Mat1f& frame) {
  cv::Mat1f known = frame.clone();
  cv::patchNaNs(known, 0);
  std::array<cv::Scalar, 2> spreads;
  for (int axis = 0; axis < 2; ++axis) {
    cv::Mat1f means;
    cv::reduce(known, means, axis, cv::REDUCE_AVG);
    cv::meanStdDev(means, cv::noArray(), spreads[axis]);
  }
  return spreads[0][0] > spreads[1][0];
}

/// A line's centre and width, refined.
struct Measured {
  Line line;
  double place;
  double width;  // in places
  bool blended;
};

class FilterFit {
 public:
  FilterFit(Bench& bench, const std::vector<Labeled>& labeled, const std::string& white) : labeled_(labeled) {
    for (const auto& [label, location] : labeled)
      sightings_.push_back({{}, about_file(location, [&, &text = label] { return parse_lines(text); })});
    for (const auto& each : labeled) frames_.push_back(bench.read_frames(each.location).mean);
    const auto& instrument = bench.instrument;
    const auto nominal = instrument.filter ? instrument.filter : instrument.spectrograph;
    dispersion_.along_columns =
        nominal ? nominal->along_columns : !instrument.lenslets && varies_along_columns(matrix_of(frames_[0]));
    dispersion_.sensor = sensor_size(instrument);
    if (!white.empty()) remove_shading(bench.read_frames(white).mean);
    take_spectra();
    auto found = identify(sightings_, dispersion_.length(), 0);
    if (!found && nominal)
      found = identify(sightings_, dispersion_.length(), nominal->nm.back() > nominal->nm.front() ? 1 : -1);
    if (!found)
      throw Error(Fault::reading,
                  "The peaks fit the lines in more than one way. Add a capture of one line alone, such as a laser's.");
    identified_ = *found;
    check_coverage();
    find_bend();
    take_spectra();
    fit_polynomial(identified_places(), 1);
    for (int round = 0; round < 2; ++round) {
      measure_lines();
      fit_wavelengths();
      fit_widths();
    }
  }

  Calibration result(const Instrument& instrument) const;

 private:
  double scaled(double place) const { return 2 * place / (dispersion_.length() - 1) - 1; }
  double nm_per_place(double place) const {
    return std::abs(dispersion_.nm_at(place + 0.5) - dispersion_.nm_at(place - 0.5));
  }

  /// What a flat field has beside its own spectrum: the lenslets' gaps and shading, and the pixels' gains.
  void remove_shading(const Cube& flat) {
    const cv::Mat1f even =
        dispersion_.along_columns ? cv::Mat1f(evened(matrix_of(flat).t()).t()) : evened(matrix_of(flat));
    for (const auto& frame : frames_) {
      auto values = matrix_of(frame);
      values /= even;
      values.setTo(NAN, even < 0.5);
    }
  }

  Box strip(int first, int count) const {
    const int begin = first * dispersion_.breadth() / strips;
    const int size = (first + count) * dispersion_.breadth() / strips - begin;
    return dispersion_.along_columns ? Box{0, begin, dispersion_.length(), size}
                                     : Box{begin, 0, size, dispersion_.length()};
  }

  void take_spectra() {
    spectra_.clear();
    for (std::size_t index = 0; index < frames_.size(); ++index) {
      // Single rows show a lenslet camera's gaps, and its bands are many rows wide.
      const int bin = dispersion_.along_columns ? 1 : ceil_div(dispersion_.length(), 400);
      sightings_[index].peaks =
          find_peaks(spectra_.emplace_back(spectrum_of(frames_[index], dispersion_, {strip(0, strips)}, bin)));
    }
  }

  void check_coverage() const {
    for (std::size_t index = 0; index < labeled_.size(); ++index) {
      if (sightings_[index].peaks.empty()) {
        throw Error(Fault::reading, labeled_[index].location,
                    " shows no whole line. It is too dim, or its line is at the edge of the "
                    "sensor or beyond. Expose it for longer, or leave it out.");
      }
    }
    std::set<double> distinct;
    for (const auto& each : identified_) distinct.insert(each.line.nm);
    if (distinct.size() < 3)
      throw Error(Fault::reading, "Only ", distinct.size(),
                  " lines could be told, and a curve needs three. Check their wavelengths.", advice);
    for (std::size_t index = 0; index < labeled_.size(); ++index) {
      if (std::ranges::count(identified_, index, &Identified::sighting) == 0) {
        throw Error(Fault::reading, labeled_[index].location, " does not show ", labeled_[index].label,
                    " nm where the other captures put it. Check its wavelength, or leave it out.");
      }
    }
    const auto [first, last] =
        std::ranges::minmax(identified_, {}, [](const Identified& each) { return each.peak.place; });
    if (last.peak.place - first.peak.place < 0.5 * dispersion_.length()) {
      throw Error(Fault::reading, "The lines from ", *distinct.begin(), " to ", *distinct.rbegin(), " nm cover only ",
                  std::lround(100 * (last.peak.place - first.peak.place) / dispersion_.length()), "% of the sensor.",
                  advice);
    }
  }

  /// Each line's slant and smile, from its centre in strips across the sensor. What the lines agree on is kept.
  void find_bend() {
    std::vector<std::vector<Spectrum>> parts(frames_.size());
    for (std::size_t index = 0; index < frames_.size(); ++index) {
      for (int part = 0; part < strips; ++part)
        parts[index].push_back(spectrum_of(frames_[index], dispersion_, {strip(part, 1)}, 1));
    }
    Matrix bends(identified_.size(), 2);
    for (Index index = 0; index < bends.rows(); ++index) {
      const auto& [sighting, peak, line] = identified_[index];
      Matrix terms = powers_of(Vector::LinSpaced(strips, 1.0 / strips - 1, 1 - 1.0 / strips), 2);
      Vector centers(strips);
      for (int part = 0; part < strips; ++part) {
        const auto& [places, values] = parts[sighting][part];
        const Eigen::ArrayXd near =
            ((places.array() - peak.place).abs() < 1.5 * peak.width + 2 && values.array().isFinite())
                .select(values, NAN);
        const double floor = near.isFinite().select(near, INFINITY).minCoeff();
        const Eigen::ArrayXd weights = near.isFinite().select(near - floor, 0).square();
        const double light = std::sqrt(weights.maxCoeff());  // a strip beyond the slit's end has none
        centers[part] = light * (weights * places.array()).sum() / (weights.sum() + 1e-300);
        terms.row(part) *= light;
      }
      bends.row(index) = regress(terms, centers).bottomRows(2).transpose();
    }
    const auto agreed = [&](const Vector& values) {
      const auto count = static_cast<double>(values.size());
      const double standard_error = (values.array() - values.mean()).matrix().norm() / std::sqrt(count * (count - 1));
      return std::abs(values.mean()) > std::max(5 * standard_error, 0.05) ? values.mean() : 0;
    };
    dispersion_.slant_px = agreed(bends.col(0));
    dispersion_.smile_px = agreed(bends.col(1));
    for (auto& each : identified_) each.peak.place -= dispersion_.smile_px / 3;
  }

  std::vector<Measured> identified_places() const {
    std::vector<Measured> lines;
    for (const auto& [sighting, peak, line] : identified_) lines.push_back({line, peak.place, peak.width, false});
    return lines;
  }

  /// Sets the wavelengths, and returns what each line misses by.
  Vector fit_polynomial(const std::vector<Measured>& lines, int degree) {
    Vector places(lines.size());
    Vector nm(lines.size());
    for (Index index = 0; index < nm.size(); ++index) {
      places[index] = scaled(lines[index].place);
      nm[index] = lines[index].line.nm;
    }
    const Matrix terms = powers_of(places, degree);
    const Vector coefficients = regress(terms, nm);
    dispersion_.nm = listed(Vector(powers_of(Vector::LinSpaced(degree + 1, -1, 1), degree) * coefficients));
    return nm - terms * coefficients;
  }

  /// Fits a Gaussian to each peak, together with the capture's other lines that reach into it.
  void measure_lines() {
    lines_.clear();
    for (const auto& [sighting, peak, line] : identified_) {
      const auto& [all_places, all_values] = spectra_[sighting];
      std::vector<Index> near;
      for (Index at = 0; at < all_places.size(); ++at) {
        if (std::abs(all_places[at] - peak.place) < 1.5 * peak.width + 3 && std::isfinite(all_values[at]))
          near.push_back(at);
      }
      const Vector places = all_places(near);
      const Vector values = all_values(near);
      std::vector<double> offsets{0};
      bool blended = false;
      for (const auto& other : sightings_[sighting].lines) {
        const double offset = dispersion_.place_at(other.nm) - dispersion_.place_at(line.nm);
        if (offset == 0 || std::abs(offset) > 3 * peak.width) continue;
        blended = blended || std::abs(offset) < 0.7 * peak.width;
        if (std::abs(offset) >= 0.7 * peak.width) offsets.push_back(offset);
      }
      // Bands that widen along the sensor make a line lean.
      const Bands around =
          dispersion_.bands_at(places.unaryExpr([&](double place) { return dispersion_.nm_at(place); }));
      const Eigen::ArrayXd widths = (around.fwhm.array().square() + square(line.fwhm) + 1e-12).sqrt();
      const Vector at_line = dispersion_.bands_at(Vector::Constant(1, line.nm)).fwhm;
      const Eigen::ArrayXd relative = widths / std::sqrt(square(at_line[0]) + square(line.fwhm) + 1e-12);
      const auto fit = least_squares(
          [&, &own = peak](const Vector& unknowns) -> Vector {
            Matrix terms = Matrix::Ones(places.size(), std::ssize(offsets) + 1);
            const double center = own.place + unknowns[0] * own.width;
            for (Index index = 0; index < std::ssize(offsets); ++index) {
              const double middle = dispersion_.nm_at(center + offsets[index]);
              const double fwhm = own.width * std::exp(unknowns[1]) * nm_per_place(center);
              terms.col(index) =
                  (-0.5 * ((around.nm.array() - middle) * fwhm_in_sigmas / (fwhm * relative)).square()).exp();
            }
            return values - terms * regress(terms, values);
          },
          Vector::Zero(2));
      lines_.push_back({line, peak.place + fit.values[0] * peak.width, peak.width * std::exp(fit.values[1]), blended});
    }
    // Where a blend's centre lies depends on the lamp.
    std::set<double> sharp;
    for (const auto& each : lines_) {
      if (!each.blended) sharp.insert(each.line.nm);
    }
    distinct_ = static_cast<int>(sharp.size());
    if (distinct_ < 3)
      throw Error(Fault::reading, "Only ", distinct_, " of the lines stand apart from their neighbours in these bands.",
                  advice);
    std::erase_if(lines_, [](const Measured& each) { return each.blended; });
    std::ranges::sort(lines_, {}, &Measured::place);
  }

  /// The lowest degree that fits. A cubic needs a line to spare, since it can swing far beyond the last.
  void fit_wavelengths() {
    const auto scatter = [&](int degree) {
      return fit_polynomial(lines_, degree).norm() / std::sqrt(std::max(distinct_ - degree - 1, 1));
    };
    degree_ = scatter(1) < 0.1 * wanted_nm ? 1 : 2;
    if (degree_ == 2 && distinct_ > 4 && scatter(2) > 0.1 * wanted_nm && scatter(3) < 0.4 * scatter(2)) degree_ = 3;
    misses_ = fit_polynomial(lines_, degree_);
  }

  void fit_widths() {
    Vector nm(lines_.size());
    widths_.resize(nm.size());
    for (Index index = 0; index < nm.size(); ++index) {
      const auto& [line, place, width, blended] = lines_[index];
      nm[index] = line.nm;
      widths_[index] = std::sqrt(std::max(0.0, square(width * nm_per_place(place)) - square(line.fwhm)));
    }
    dispersion_.fwhm_nm.clear();
    dispersion_.fwhm_fraction = widths_.dot(nm) / nm.squaredNorm();
    const auto fits = [&] {
      return (dispersion_.bands_at(nm).fwhm - widths_).cwiseAbs().maxCoeff() < 0.03 * widths_.mean();
    };
    const Vector at = (2 * nm.array() - dispersion_.nm.front() - dispersion_.nm.back()) /
                      (dispersion_.nm.back() - dispersion_.nm.front());
    for (int degree = 0; degree <= (distinct_ > 4 ? 2 : 1) && !fits(); ++degree) {
      const Matrix ends = powers_of(Vector::LinSpaced(degree + 1, -1, 1), degree);
      dispersion_.fwhm_nm = listed(Vector((ends * regress(powers_of(at, degree), widths_)).cwiseMax(0)));
    }
  }

  const std::vector<Labeled>& labeled_;
  std::vector<Cube> frames_;
  std::vector<Spectrum> spectra_;
  std::vector<Sighting> sightings_;
  std::vector<Identified> identified_;
  std::vector<Measured> lines_;
  Dispersion dispersion_;
  Vector misses_;
  Vector widths_;
  int distinct_ = 0;
  int degree_ = 1;
};

Calibration FilterFit::result(const Instrument& instrument) const {
  const std::string place_name = dispersion_.along_columns ? "column" : "row";
  TextTable table{{{"Line, nm", camel_case(place_name), "Miss, nm", "Band width, nm"}}};
  Curve lines{"lines", {}, {}, 1, true};
  Curve off_straight = lines;
  const auto straight = [&](double place) {
    return std::lerp(dispersion_.nm.front(), dispersion_.nm.back(), place / (dispersion_.length() - 1));
  };
  for (Index index = 0; index < misses_.size(); ++index) {
    const auto& each = lines_[index];
    table.rows.push_back({cat(each.line.nm), TextTable::fixed(each.place, 2), TextTable::fixed(misses_[index], 3),
                          TextTable::fixed(widths_[index], 2)});
    lines.x.push_back(each.line.nm);
    off_straight.x.push_back(each.place);
    off_straight.y.push_back(each.line.nm - straight(each.place));
  }
  const Vector places = Vector::LinSpaced(100, 0, dispersion_.length() - 1);
  const Vector nm = places.unaryExpr([&](double place) { return dispersion_.nm_at(place); });
  Plot spectra{"The captures, on the wavelengths found", "nm"};
  for (const auto& [at, values] : spectra_) {
    spectra.curves.push_back({"", listed(Vector(at.unaryExpr([&](double place) { return dispersion_.nm_at(place); }))),
                              listed(values), static_cast<int>(spectra.curves.size())});
  }
  Figure figure{
      {spectra,
       Plot{"Wavelength less a straight line, nm",
            place_name + "s",
            {{"fit", listed(places), listed(Vector(nm - places.unaryExpr(straight)))}, off_straight}},
       Plot{"Each line's miss, nm", "nm", {{"", lines.x, listed(misses_), 1, true}}, Range{-wanted_nm, wanted_nm}},
       Plot{"Band width, nm",
            "nm",
            {{"fit", listed(nm), listed(dispersion_.bands_at(nm).fwhm)},
             {"lines", lines.x, listed(widths_), 1, true}}}}};
  const int spare = distinct_ - degree_ - 1;
  const double residual = misses_.norm() / std::sqrt(misses_.size());
  Calibration calibration{
      instrument,
      cat(table.aligned(), "\n", TextTable::fixed(dispersion_.nm.front(), 2), " to ",
          TextTable::fixed(dispersion_.nm.back(), 2), " nm from the first ", place_name, " to the last, ",
          degree_ == 1 ? "straight" : "curved", "; lines slant by ", TextTable::fixed(dispersion_.slant_px, 2),
          " px and smile by ", TextTable::fixed(dispersion_.smile_px, 2), " px.\nResidual: ",
          spare > 0
              ? TextTable::fixed(residual, 3) + " nm RMS.\n"
              : "none can be given, since the curve passes through all three lines. Capture a fourth to check it.\n"),
      figure};
  if (misses_.cwiseAbs().maxCoeff() > wanted_nm) {
    calibration.objection = cat("No smooth curve comes within ", wanted_nm,
                                " nm of all lines. Check each one's wavelength: a laser diode's may be some nm "
                                "off its label. Give a flat field with --white.");
    return calibration;
  }
  calibration.instrument = with_dispersion(instrument, dispersion_);
  complete_bands(calibration);
  return calibration;
}

}  // namespace

Calibration calibrate_filter(Bench& bench, const std::vector<Labeled>& captures, const std::string& white) {
  const FilterFit fit(bench, captures, white);
  return fit.result(bench.instrument);
}

}  // namespace spi
