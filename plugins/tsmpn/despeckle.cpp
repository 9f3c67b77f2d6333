// spisrc speckle=0.3 num-buffers=1 ! remap ! despeckle ! dipsp ! stokesviz ! cubesink location=a.png
#include "base/error.hpp"
#include "common/element.hpp"
#include "model_settings.hpp"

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
              "A file from gst-spi train, or builtin for the simulated ground-glass rig; without it, the model of a "
              "tsmpn that follows, or else built-in weights for any speckle");
    return add_device(table, &Settings::device);
  }

  Format configure(const Format& input) override {
    if (input.quantity != "intensity")
      throw Error(Fault::stream, "despeckle works on light, not on ", input.quantity, ". Put it before stokesmap.");
    auto chosen = settings;
    // tsmpn was trained behind its own model's despeckling, and any other spoils its pictures.
    if (const auto next = context().setting_of_next("tsmpn", "model"); next && chosen.model.empty())
      chosen.model = next->empty() ? "builtin" : *next;
    const bool builtin_rig = input.media == Media::stokes && chosen.model == "builtin";
    const auto& model = model_.load(chosen, builtin_rig ? "ground-glass" : "speckle");
    if (model.knows_a_rig() && input.media != Media::stokes) {
      throw Error(Fault::settings, "model=", chosen.model,
                  " was trained on a polarization camera's frames. For a spectral cube, leave out model=.");
    }
    auto output = input;
    output.provenance.despeckled_by = model.name();
    output.set_note(cat(despeckled_note, model.name()));
    context().log(cat("runs ", model.name()));
    return output;
  }

  bool process(const Frame& input, Frame& output) override {
    context().post(
        {{"frame", input.stamp.number}, {"contrast", (*model_)->despeckle(input, output.cube(), context().job())}});
    output.errors = input.errors;  // taking speckle off is not known to lessen them
    return true;
  }

 private:
  ModelCache model_;
};

const Registration<Despeckle> despeckle_registration;

}  // namespace
}  // namespace spi::gst
