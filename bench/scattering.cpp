// Trains TSMPN-PSI and its paper's rivals for equal time on the simulated rig, and scores the paper's three test
// groups. The rivals are rebuilt from that paper's descriptions, out of our blocks; they are not their authors' code.
// The argument is the minutes for each network.
#include <iostream>

#include "base/text_table.hpp"
#include "io/stored_frame.hpp"
#include "launch.hpp"
#include "scatter/training/rig_lesson.hpp"
#include "scatter/tsmpn/rig.hpp"

namespace spi::bench {
namespace {

void photograph(const std::string& folder, int first, int count, const std::string& options) {
  launch(cat("spisrc scene=ground-glass start-index=", first, " num-buffers=", count, " training-location=", folder,
             " ", options, " ! fakesink"));
}

void collect() {
  photograph("train", 0, 200, "");
  photograph("shapes", 1000, 12, "");
  photograph("shapes", 1012, 12, "shapes=letters");
  int first = 2000;
  for (const double mm : {35.0, 40.0, 42.5, 45.0, 50.0})
    photograph("distances", first += 10, 10, cat("shapes=letters distance=", mm));
  for (const char* materials :
       {"target-material=steel", "ground-material=wood", "target-material=steel ground-material=wood"})
    photograph("materials", first += 10, 6, cat("shapes=letters ", materials));
}

/// One pipe, twice as wide as each of our four, so that the work is about the same.
MpdmpShape single_pipe(bool aspp) {
  MpdmpShape shape;
  shape.pipes = 1;
  shape.aspp = aspp;
  for (auto& width : shape.widths) width *= 2;
  return shape;
}

/// Dense blocks on I0, I45 and I90, without pooling.
at::Tensor polarimetric_net(Layers& layers, const at::Tensor& stokes, at::Tensor& /*penalty*/) {
  auto features = layers.conv("in", centered_views(stokes).narrow(1, 0, 3), {32, 4, 2});
  for (int block = 0; block < 3; ++block) {
    auto dense = features;
    for (int layer = 0; layer < 4; ++layer)
      dense = at::cat({dense, layers.conv(cat("dense", block, layer), dense, {16}).relu()}, 1);
    features = features + layers.conv(cat("fuse", block), dense, {32, 1});
  }
  return at::pixel_shuffle(layers.conv("out", features, {.outputs = 16, .gain = 0.1, .precise = true}), 4).sigmoid();
}

std::vector<std::pair<std::string, Restorer>> networks(const ModelCard& ours) {
  auto splf = ours;
  splf.mpdmp = single_pipe(true);
  return {{"TSMPN-PSI", tsmpn_restorer(ours)},
          {"without MTRDS",
           [=](Layers& layers, const at::Tensor& stokes, at::Tensor&) { return restored(layers, ours.mpdmp, stokes); }},
          {"SPLF (rebuilt)", tsmpn_restorer(splf)},
          {"UNet-DoLP (rebuilt)",
           [](Layers& layers, const at::Tensor& stokes, at::Tensor&) {
             return mpdmp(layers, single_pipe(false), centered_views(stokes).narrow(1, 3, 1));
           }},
          {"MU-DLU (rebuilt)",
           [](Layers& layers, const at::Tensor& stokes, at::Tensor&) {
             return mpdmp(layers, single_pipe(false), stokes.narrow(1, 1, 1) * 4 - 2);
           }},
          {"Polarimetric-Net (rebuilt)", polarimetric_net}};
}

std::string cell_of(const at::Tensor& pictures, const Dataset& group) {
  const auto scores = picture_scores(pictures, group.clear_files);
  return TextTable::fixed(scores["SSIM"], 3) + " / " + TextTable::fixed(scores["PCC"], 3);
}

void compare(double minutes) {
  collect();
  Preset preset;
  const std::array<std::string, 4> folders{"train", "shapes", "distances", "materials"};
  std::vector<Dataset> groups;
  groups.reserve(folders.size());
  for (const auto& folder : folders)
    groups.push_back(read_dataset({folder, ""}, preset.resolution, 0, preset.card.mpdmp.zoom, {}));
  // Every network gets the same scaling, removal of the fixed grain, augmentation and loss.
  preset.card.reduction = groups[0].reduction;
  const double intensity = groups[0].pairs.scattered.select(1, 0).mean().item<double>();
  const auto grain = learn_grain(groups[0].pairs.scattered.narrow(0, 20, 180) / intensity);
  for (auto& group : groups) group.pairs.scattered = without_grain(group.pairs.scattered / intensity, grain);

  TextTable table{{{"SSIM / PCC", "Steps", "Unseen shapes", "Unseen distances", "Unseen materials"}}};
  for (const auto& [name, restorer] : networks(preset.card)) {
    const auto& pairs = groups[0].pairs;
    Trainer trainer(layers_for(restorer, 0),
                    rig_lesson(restorer, pairs.only(at::arange(20, 200)), pairs.only(at::arange(20)), preset, {}),
                    Device::automatic, 60 * minutes, 0);
    trainer.run({}, [] {});
    Layers best(trainer.best(), name);
    auto& row = table.rows.emplace_back(std::vector{name, cat(trainer.steps())});
    for (std::size_t group = 1; group < groups.size(); ++group)
      row.push_back(cell_of(restore_all(restorer, best, groups[group].pairs.scattered), groups[group]));
    std::cerr << '.';
  }
  auto& row = table.rows.emplace_back(std::vector<std::string>{"Dark channel prior", "-"});
  for (std::size_t group = 1; group < groups.size(); ++group) {
    launch(cat("spisrc location=", folders[group],
               "/scattered ! polardemosaic ! descatter method=dark-channel steadiness=0 legend=false ! pngenc ! "
               "multifilesink location=dark-%d.png"));
    std::vector<at::Tensor> pictures;
    for (std::size_t index = 0; index < groups[group].clear_files.size(); ++index)
      pictures.push_back(read_clear(cat("dark-", index, ".png")));
    row.push_back(cell_of(at::cat(pictures), groups[group]));
  }
  std::cout << "\nSimulated; " << minutes << " minutes of training for each network.\n" << table.aligned();
}

}  // namespace
}  // namespace spi::bench

int main(int argc, char** argv) {
  return spi::bench::guarded([&] { spi::bench::compare(argc > 1 ? spi::parse_number(argv[1]).value() : 2); });
}
