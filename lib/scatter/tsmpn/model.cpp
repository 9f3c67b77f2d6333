#include "scatter/tsmpn/model.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "io/files.hpp"
#include "scatter/tsmpn/builtin_models.hpp"

namespace spi {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MtrdsShape, iterations, blocks, width, fold)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MpdmpShape, depths, widths, decoder_widths, pipes, fold, zoom, dropout, aspp)

namespace {

constexpr int format_version = 1;

bool is_sane(const ModelCard& card) {
  const auto within = [](const std::vector<int>& values, int most) {
    return std::ranges::all_of(values, [=](int value) { return value >= 1 && value <= most; });
  };
  const auto& [depths, widths, decoder_widths, pipes, fold, zoom, dropout, aspp] = card.mpdmp;
  return (card.kind == "rig" || card.kind == "speckle") && within({card.mtrds.iterations, card.mtrds.blocks}, 64) &&
         within({card.mtrds.fold, fold, zoom}, 8) && within({card.mtrds.width}, 4096) && card.mtrds.width % 4 == 0 &&
         !depths.empty() && depths.size() <= 10 && within(depths, 64) && within(widths, 4096) &&
         within(decoder_widths, 4096) && widths.size() == depths.size() && decoder_widths.size() == depths.size() &&
         (pipes == 4 || pipes == 1) && dropout >= 0 && dropout < 1 && card.reduction >= 1 && card.intensity > 0 &&
         card.usual_traits.size() == card.trait_spreads.size();
}

}  // namespace

Model Model::from(Archive archive, const std::string& name) {
  if (archive.metadata["gst-spi"] != cat(format_version)) {
    throw Error(Fault::reading, name, " has format version ", archive.metadata["gst-spi"], ", and this gst-spi reads ",
                format_version, ". Upgrade gst-spi.");
  }
  Model model;
  model.weights = std::move(archive.tensors);
  model.name = cat(join(split(Path(name).filename().string(), ";"), ","), " ", archive.metadata["sha256"].substr(0, 8));
  if (const auto grain = model.weights.extract("grain")) model.grain = grain.mapped();
  auto& card = model.card;
  const auto entry = [&](const char* key) { return parse_shallow(archive.metadata[key]); };
  bool sound =
      !model.grain.defined() || (model.grain.dim() == 4 && model.grain.size(0) == 3 && model.grain.size(1) == 3);
  try {
    const auto architecture = entry("architecture");
    const auto scaling = entry("input-scaling");
    card = {architecture.at("kind"),     architecture.at("mtrds"), architecture.at("mpdmp"),
            scaling.at("reduction"),     scaling.at("intensity"),  scaling.at("usual-traits"),
            scaling.at("trait-spreads"), entry("scores"),          entry("trained-on")};
  } catch (const Json::exception&) {
    sound = false;
  }
  if (!sound || !is_sane(card))
    throw Error(Fault::reading, name, " is damaged: it describes no valid model. Copy it again, or train anew.");
  return model;
}

Model Model::load(const std::string& path) { return from(Archive::parse(MappedFile(path).bytes(), path), path); }

Model Model::builtin(const std::string& name) {
  return from(Archive::parse(builtin_model_bytes(name), name), "built-in " + name);
}

Archive Model::archive() const {
  Archive file{weights,
               {{"gst-spi", cat(format_version)},
                {"architecture", text_of({{"kind", card.kind}, {"mtrds", card.mtrds}, {"mpdmp", card.mpdmp}})},
                {"input-scaling", text_of({{"reduction", card.reduction},
                                           {"intensity", card.intensity},
                                           {"usual-traits", card.usual_traits},
                                           {"trait-spreads", card.trait_spreads}})},
                {"scores", text_of(card.scores)},
                {"trained-on", text_of(card.trained_on)}}};
  if (grain.defined()) file.tensors["grain"] = grain;
  return file;
}

}  // namespace spi
