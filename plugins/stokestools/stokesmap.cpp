// filesrc location=frame.png ! pngdec ! polardemosaic ! stokesmap quantity=dolp ! cubesink location=dolp.tif
#include <algorithm>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "common/element.hpp"
#include "optics/quantity.hpp"

namespace spi::gst {
namespace {

struct StokesMapSettings {
  Quantity quantity = Quantity::dolp;
  double angle = 0;
};

class StokesMap : public With<Filter, StokesMapSettings> {
 public:
  static About about() {
    return {"stokesmap", "Stokes map", "Derives DoLP, AoLP and the like as numbers, for each pixel and band",
            stokes_cubes, spectral_cubes};
  }

  static Properties<Settings> properties() {
    std::vector<Choice> choices;
    for (const auto& quantity : quantities()) choices.push_back({quantity.name, quantity.meaning});
    return Properties<Settings>()
        .add("quantity", &Settings::quantity, "What to derive", choices)
        .add("angle", &Settings::angle, "Of the virtual analyzer, in degrees counter-clockwise from horizontal", -360,
             360);
  }

  Format configure(const Format& input) override {
    if (settings.quantity == Quantity::error && !input.error_bars) throw Error(Fault::stream, no_error_bars);
    formula_ = Formula::of(settings.quantity, settings.angle);
    standing_ = standing_of(formula_, input);
    auto output = input;
    output.media = Media::spectral;
    output.components = 1;
    output.quantity = info_of(settings.quantity).name;
    output.unseen.clear();
    output.regions.clear();
    output.error_bars = false;
    if (standing_ == Standing::assumed) output.mark(&Provenance::assumed);
    if (standing_ == Standing::not_measured) {
      output.set_note(cat(output.quantity, " not measured"));
      context().warn(cat("These optics did not measure ", output.quantity, ", so it is NaN throughout."));
    }
    return output;
  }

  bool process(const Frame& input, Frame& output) override {
    if (settings.quantity == Quantity::error) {
      if (!input.errors) throw Error(Fault::stream, lost_error_bars);
      input.errors->read_all(output.cube());
      return true;
    }
    const auto stokes = input.cube();
    const auto values = output.cube();
    constexpr std::ptrdiff_t run = 1 << 14;
    parallel_each(static_cast<int>(ceil_div(values.size(), run)), [&](int piece) {
      const auto at = piece * run;
      const auto length = static_cast<int>(std::min(run, values.size() - at));
      std::array<const float*, 4> components{};
      for (int component = 0; component < input.format.components; ++component)
        components[component] = stokes.plane(component * values.count) + at;
      if (standing_ == Standing::not_measured) {
        std::fill_n(values.data + at, length, not_a_number);
      } else {
        evaluate(formula_, components, values.data + at, length);
      }
    });
    return true;
  }

  bool takes_deferred() const override { return settings.quantity == Quantity::error; }

 private:
  Formula formula_;
  Standing standing_ = Standing::measured;
};

const Registration<StokesMap> stokesmap_registration;

}  // namespace
}  // namespace spi::gst
