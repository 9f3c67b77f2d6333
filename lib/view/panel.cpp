#include "view/panel.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "cube/error_bars.hpp"
#include "optics/unseen.hpp"

namespace spi {
namespace {

constexpr int most_contacts = 36;

std::string band_label(const Format& cube, int band) {
  if (!cube.wavelengths.empty()) return cat(std::round(10 * cube.wavelengths[band]) / 10, " nm");
  return !cube.band_names.empty() ? cube.band_names[band] : cube.bands > 1 ? cat("band ", band + 1) : "";
}

Quantity quantity_of(View view) {
  if (view == View::error) return Quantity::error;
  return static_cast<Quantity>(static_cast<int>(view) - static_cast<int>(View::s0));
}

class Builder {
 public:
  Builder(Sheet& sheet, const Format& cube, const ViewOptions& options)
      : sheet_(sheet), cube_(cube), view_(options.view), bands_(selected_bands(cube, options)) {}

  void build() {
    if (view_ == View::color) {
      if (measure_of_values() != Measure::intensity) refuse_view();
      return add_color();
    }
    if (cube_.media == Media::stokes) {
      build_stokes();
    } else {
      build_spectral();
    }
  }

 private:
  Measure measure_of_values() const { return info_of(quantity_named(cube_.quantity).value_or(Quantity::s0)).measure; }

  [[noreturn]] void refuse_view() const {
    throw Error(Fault::settings, "This view needs a Stokes cube, and the stream holds only ", cube_.quantity, ". ",
                cube_.quantity == "intensity" ? "Put stokesdemod or dipsp before stokesviz."
                                              : "Leave out view=, or stokesmap.");
  }

  void add_means() {
    Vector weights = Vector::Zero(cube_.bands);
    for (const int band : bands_) weights[band] = 1.0 / static_cast<double>(bands_.size());
    for (int component = 0; component < cube_.components; ++component)
      sheet_.blends.push_back({component * cube_.bands, weights});
    sheet_.caption = bands_.size() == 1 ? band_label(cube_, bands_[0])
                                        : cat("mean from ", band_label(cube_, bands_.front()), " to ",
                                              band_label(cube_, bands_.back()));
  }

  void add_color() {
    const auto [weights, title] = color_weights(cube_);
    sheet_.panels.push_back({title, static_cast<int>(sheet_.blends.size()), true});
    sheet_.panels.back().standing = standing_of(Formula::of(Quantity::s0), cube_);
    for (int channel = 0; channel < 3; ++channel) sheet_.blends.push_back({0, weights.row(channel)});
  }

  void add(Quantity quantity) {
    const auto formula = Formula::of(quantity);
    sheet_.panels.push_back(
        {info_of(quantity).title, 0, false, formula, info_of(quantity).measure, standing_of(formula, cube_)});
  }

  void build_stokes() {
    add_means();
    if (view_ == View::error && !cube_.error_bars) throw Error(Fault::stream, no_error_bars);
    if (view_ != View::overview) return add(quantity_of(view_));
    if (cube_.bands >= 3) add_color();
    for (const auto& combination : seen_combinations(cube_.unseen)) {
      if (cube_.components == 3 && combination[3] != 0) continue;
      sheet_.panels.push_back({describe(combination),
                               0,
                               false,
                               {Quantity::s0, combination},
                               combination[0] > 0.5 ? Measure::intensity : Measure::signed_intensity});
    }
    add(Quantity::dolp);
    add(Quantity::aolp);
    if (cube_.components == 3) return;
    add(Quantity::docp);
    add(Quantity::dop);
  }

  void build_spectral() {
    const auto quantity = quantity_named(cube_.quantity);
    const auto measure = measure_of_values();
    if (view_ != View::overview && quantity != quantity_of(view_) && (view_ != View::s0 || quantity)) refuse_view();
    Panel panel{quantity ? info_of(*quantity).title : cube_.quantity == "intensity" ? "Intensity" : cube_.quantity};
    panel.measure = measure;
    if (cube_.provenance.assumed) panel.standing = Standing::assumed;
    if (view_ != View::overview || bands_.size() == 1) {
      // Angles and degrees have no mean.
      if (measure != Measure::intensity && measure != Measure::signed_intensity) bands_ = {bands_[bands_.size() / 2]};
      add_means();
      sheet_.panels.push_back(panel);
      return;
    }
    sheet_.caption = panel.title;
    const auto count = std::min<std::size_t>(bands_.size(), most_contacts);
    for (std::size_t contact = 0; contact < count; ++contact) {
      const int band = bands_[contact * (bands_.size() - 1) / (count - 1)];
      panel.title = band_label(cube_, band);
      panel.first_blend = static_cast<int>(contact);
      panel.own_bar = contact == 0;
      sheet_.panels.push_back(panel);
      sheet_.blends.push_back({0, Vector::Unit(cube_.bands, band)});
    }
  }

  Sheet& sheet_;
  const Format& cube_;
  View view_;
  std::vector<int> bands_;
};

}  // namespace

Sheet::Sheet(const Format& cube, const ViewOptions& options) {
  Builder(*this, cube, options).build();
  const bool shows_polarization = std::ranges::any_of(panels, [](const Panel& panel) {
    return panel.measure != Measure::intensity && panel.measure != Measure::error;
  });
  toned_down = cube.error_bars && options.tone_down && shows_polarization;
  uses_errors = toned_down || (cube.error_bars && options.view == View::error);
  if (toned_down) caption += " · faded where within its error";
}

std::vector<int> selected_bands(const Format& cube, const ViewOptions& options) {
  const auto& nm = cube.wavelengths;
  const bool limited = options.wavelength > 0 || options.min_wavelength > 0 || options.max_wavelength > 0;
  if (limited && nm.empty() && cube.bands > 1)
    throw Error(
        Fault::settings,
        "This stream has no wavelengths to choose from. Leave out wavelength=, min-wavelength= and max-wavelength=.");
  std::vector<int> bands;
  for (int band = 0; band < cube.bands; ++band) {
    if (nm.empty() || options.wavelength > 0 ||
        (nm[band] >= options.min_wavelength && (options.max_wavelength == 0 || nm[band] <= options.max_wavelength)))
      bands.push_back(band);
  }
  if (nm.empty()) return bands;
  const auto [first, last] = std::ranges::minmax(nm);
  if (options.wavelength > 0) {
    bands = {std::ranges::min(bands, {}, [&](int band) { return std::abs(nm[band] - options.wavelength); })};
    const double reach = std::max((last - first) / cube.bands, 0.01 * first);
    if (options.wavelength < first - reach || options.wavelength > last + reach) bands.clear();
  }
  if (bands.empty())
    throw Error(Fault::settings, "No band lies at the wavelength or in the range asked for. This stream has ", first,
                " to ", last, " nm.");
  std::ranges::sort(bands, {}, [&](int band) { return nm[band]; });
  return bands;
}

}  // namespace spi
