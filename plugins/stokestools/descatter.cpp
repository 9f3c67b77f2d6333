// spisrc location=views/ ! stokesfit angles=0,90 ! descatter ! videoconvert ! pngenc ! filesink location=clear.png
#include "base/text.hpp"
#include "common/element.hpp"
#include "scatter/descatter/descatterer.hpp"
#include "view/label.hpp"

namespace spi::gst {
namespace {

struct DescatterSettings : DescatterOptions {
  bool legend = true;
};

class Descatter : public With<Filter, DescatterSettings> {
 public:
  static About about() {
    return {"descatter",
            "Descatterer",
            "Sees through haze and turbid water, with no training",
            stokes_cubes,
            {{Media::video}, {Pixels::gray8, Pixels::gray16_le, Pixels::rgb}}};
  }

  static Properties<Settings> properties() {
    return Properties<Settings>()
        .add("method", &Settings::method, "How to tell the veil from the scene",
             {{"dehaze", "Schechner's polarization dehazing"},
              {"difference", "Polarization difference imaging"},
              {"dark-channel", "The dark channel prior, which ignores polarization"}})
        .add("background", &Settings::background,
             "A region that holds only veil, as x,y,width,height in pixels; without it, the veil is found")
        .add("strength", &Settings::strength, "The share of the veil to take off; more shows more, and more noise", 0,
             0.99)
        .add("steadiness", &Settings::steadiness,
             "The share of the veil and contrast that each frame keeps from the last", 0, 1)
        .add("legend", &Settings::legend, "Mark pictures of simulated scenes");
  }

  Format configure(const Format& input) override {
    if (input != input_ || options_ != static_cast<const DescatterOptions&>(settings) || !descatterer_)
      descatterer_.emplace(input, settings);
    input_ = input;
    options_ = static_cast<const DescatterOptions&>(settings);
    label_.reset();
    if (settings.legend && input.provenance.simulated) label_.emplace("simulated", input.width);
    return picture_from(
        input, descatterer_->in_color() ? Pixels::rgb : context().choose(std::array{Pixels::gray8, Pixels::gray16_le}));
  }

  bool process(const Frame& input, Frame& output) override {
    const double degree = descatterer_->draw(input.cube(), output);
    if (label_) label_->stamp(output);
    if (degree < 0.002 && settings.method == Descattering::dehaze) {
      context().warn(
          "The veil shows no polarization, so dehazing has nothing to go by. Try method=dark-channel, or other "
          "polarizer angles.");
    }
    context().post({{"frame", input.stamp.number}, {"veil-dolp", degree}});
    return true;
  }

  void reset() override { descatterer_.reset(); }

 private:
  Format input_;
  DescatterOptions options_;
  std::optional<Descatterer> descatterer_;
  std::optional<Label> label_;
};

const Registration<Descatter> descatter_registration;

}  // namespace
}  // namespace spi::gst
