// spisrc speckle=0.3 num-buffers=1 ! remap ! despeckle ! dipsp ! stokesviz ! videoconvert ! pngenc ! filesink
// location=a.png
#include "common/element.hpp"
#include "model_settings.hpp"
#include "sim/ground_glass.hpp"

namespace spi::gst {
namespace {

class Despeckle : public With<Filter, ModelSettings> {
 public:
  static About about() {
    return {"despeckle", "Despeckler",
            "Takes speckle off Stokes frames and spectral cubes with a recurrent network (MTRDS)", any_cubes,
            any_cubes};
  }

  static Properties<Settings> properties() {
    Properties<Settings> table;
    table.add("model", &Settings::model,
              "A file from gst-spi train, or builtin for the simulated ground-glass rig; without it, built-in weights "
              "for any speckle");
    return add_device(table, &Settings::device);
  }

  Format configure(const Format& input) override {
    if (input.quantity != "intensity")
      throw Error(Fault::stream, "despeckle works on light, not on ", input.quantity, ". Put it before stokesmap.");
    const bool simulated_rig =
        input.media == Media::stokes && (settings.model == "builtin" || input.has_note(notes::ground_glass));
    const auto& model = model_.load(settings, simulated_rig ? "ground-glass" : "speckle");
    if (model.knows_a_rig() && input.media != Media::stokes) {
      throw Error(Fault::settings, "model=", settings.model,
                  " was trained on a polarization camera's frames. For a spectral cube, leave out model=.");
    }
    auto output = input;
    output.set_note(model.despeckled_note());
    return output;
  }

  bool process(const Frame& input, Frame& output) override {
    context().post(
        {{"frame", input.stamp.number}, {"contrast", (*model_)->despeckle(input, output.cube(), context().job())}});
    return true;
  }

 private:
  ModelCache model_;
};

const Registration<Despeckle> registration;

}  // namespace
}  // namespace spi::gst
