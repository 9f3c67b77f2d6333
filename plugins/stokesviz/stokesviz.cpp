// spisrc ! remap ! stokesdemod ! stokesviz view=aolp wavelength=550 ! videoconvert ! autovideosink sync=false
#include "base/error.hpp"
#include "common/element.hpp"
#include "view/spectrum_view.hpp"
#include "view/visualizer.hpp"

namespace spi::gst {
namespace {

class StokesViz : public With<Filter, ViewOptions> {
 public:
  static About about() {
    return {"stokesviz",
            "Stokes visualizer",
            "Draws Stokes and spectral cubes as pictures with legends",
            any_cubes,
            {{Media::video}, {Pixels::bgrx, Pixels::rgb, Pixels::i420}}};
  }

  static Properties<Settings> properties() {
    std::vector<Choice> views{
        {"overview", "A labeled grid of all that was measured; of a spectral cube, a contact sheet"},
        {"color", "The color of S0"}};
    for (const auto& quantity : quantities().first(static_cast<int>(Quantity::dop) + 1))
      views.push_back({quantity.name, quantity.meaning});
    views.push_back({"spectrum", "The regions of a stokesprobe before it, or the whole frame, beside their curves"});
    views.push_back({info_of(Quantity::error).name, info_of(Quantity::error).meaning});
    return Properties<Settings>()
        .add("view", &Settings::view, "What to draw", views)
        .add("wavelength", &Settings::wavelength, "Show the band nearest to this, in nm; 0 averages the bands", 0, 1e6)
        .add("min-wavelength", &Settings::min_wavelength, "Average the Stokes vectors from here, in nm", 0, 1e6)
        .add("max-wavelength", &Settings::max_wavelength,
             "Average the Stokes vectors up to here, in nm; 0 for no limit", 0, 1e6)
        .add("legend", &Settings::legend,
             "Draw titles, color bars and notes; without them, a view is the cube pixel for pixel")
        .add("max-intensity", &Settings::max_intensity,
             "The top of the intensity scale, in the cube's unit; 0 takes it from the first frame with light", 0, 1e30)
        .add("max-degree", &Settings::max_degree, "The top of the scales of polarization, for weakly polarized scenes",
             0.001, 1)
        .add("tone-down", &Settings::tone_down, "Fade polarization that does not stand above its error bar");
  }

  static Proportions proportions(const Settings& settings) {
    const bool plain = !settings.legend && settings.view != View::overview && settings.view != View::spectrum;
    return {plain ? Proportions::Size::even_as_i420 : Proportions::Size::unrelated};
  }

  Format configure(const Format& input) override {
    const auto pixels = context().choose(about().output.pixels);
    if (settings.view == View::spectrum) return spectrum_.emplace(input, settings).picture_format(pixels);
    spectrum_.reset();
    auto pictures = visualizer_.configure(input, settings, pixels);
    for (const auto& panel : visualizer_.sheet().panels) {
      if (settings.legend || panel.standing == Standing::measured) continue;
      context().warn(
          cat(panel.title,
              panel.standing == Standing::assumed ? " rests on the instrument's assumption" : " was not measured",
              ", and with legend=false the picture cannot say so."));
    }
    return pictures;
  }

  bool process(const Frame& input, Frame& output) override {
    if (input.lost_errors()) context().warn(lost_error_bars);
    if (spectrum_) {
      spectrum_->draw(input, output);
    } else {
      visualizer_.draw(input, output);
    }
    return true;
  }

  bool takes_deferred() const override { return !spectrum_; }

  void reset() override { visualizer_.forget_scales(); }

 private:
  Visualizer visualizer_;
  std::optional<SpectrumView> spectrum_;
};

const Registration<StokesViz> stokesviz_registration;

}  // namespace
}  // namespace spi::gst
