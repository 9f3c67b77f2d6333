// spisrc scene=ground-glass ! polardemosaic ! tsmpn ! videoconvert ! autovideosink sync=false
#include "base/error.hpp"
#include "common/element.hpp"
#include "model_settings.hpp"
#include "view/label.hpp"

namespace spi::gst {
namespace {

struct TsmpnSettings : ModelSettings {
  bool legend = true;
};

class Tsmpn : public With<Filter, TsmpnSettings> {
 public:
  static About about() {
    return {"tsmpn",
            "Multi-pipeline network",
            "Shows the target behind a scatterer, with a model of that rig (TSMPN-PSI)",
            stokes_cubes,
            {{Media::video}, {Pixels::gray8, Pixels::gray16_le}}};
  }

  static Properties<Settings> properties() {
    Properties<Settings> table;
    table
        .add("model", &Settings::model,
             "A file from gst-spi train, or builtin, which knows only spisrc scene=ground-glass")
        .add("legend", &Settings::legend, "Mark pictures of simulated scenes");
    return add_device(table, &Settings::device);
  }

  Format configure(const Format& input) override {
    const bool simulated = input.provenance.simulated;
    if (settings.model.empty() && !simulated) {
      throw Error(Fault::settings,
                  "The built-in model knows only a simulated rig, and on real footage it would invent a target. Train "
                  "a model for your rig with gst-spi train and set model=, or use descatter, which needs no training. "
                  "To try it anyway, set model=builtin.");
    }
    if (!model_.load(settings, "ground-glass").knows_a_rig())
      throw Error(Fault::settings, "model=", settings.model,
                  " only despeckles. Train a rig's model with gst-spi train FOLDER.");
    const auto& name = (*model_)->name();
    context().log(cat("runs ", name, input.provenance.despeckled_by == name ? "" : ", and despeckles first"));
    if (const auto& other = input.provenance.despeckled_by; !other.empty() && other != name) {
      context().warn(cat("These frames were despeckled by another model, ", other, ", which spoils the pictures of ",
                         name, ". Give despeckle the same model=, or leave it out."));
    }
    label_.reset();
    if (settings.legend && simulated) label_ = std::make_unique<Label>("simulated", input.width);
    return picture_from(input, context().choose(about().output.pixels));
  }

  bool process(const Frame& input, Frame& output) override {
    constexpr double foreign = 4;
    const double distance = (*model_)->restore(input, output, context().job());
    if (label_) label_->stamp(output);
    if (distance > foreign)
      context().warn(
          "These frames lie far from the model's training data, so its pictures may be invented. Check the exposure "
          "and the rig, or train anew.");
    context().post({{"frame", input.stamp.number}, {"distance", distance}});
    return true;
  }

 private:
  ModelCache model_;
  std::unique_ptr<Label> label_;
};

const Registration<Tsmpn> tsmpn_registration;

}  // namespace
}  // namespace spi::gst
