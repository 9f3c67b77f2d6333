
#include "base/text_table.hpp"
#include "io/image_file.hpp"
#include "io/stored_frame.hpp"
#include "nn/runtime.hpp"
#include "scatter/training/rig_lesson.hpp"
#include "scatter/tsmpn/rig.hpp"

namespace spi {
namespace {

/// One row for each of the first held-out pairs: S0, the result, the truth.
void write_contact_sheet(const Path& path, const Pairs& pairs, const at::Tensor& pictures, bool simulated) {
  const auto count = std::min<std::int64_t>(pairs.size(), 8);
  const auto s0 = resized(pairs.scattered.narrow(0, 0, count).narrow(1, 0, 1), pictures.size(2), pictures.size(3));
  const auto stretched = (s0 - s0.min()) / (s0.max() - s0.min() + 1e-9);
  const auto tiles = at::constant_pad_nd(
      at::cat({stretched, pictures.narrow(0, 0, count), pairs.clear.narrow(0, 0, count)}, 1), {2, 2, 2, 2}, 0.5);
  const auto sheet = (tiles.permute({0, 2, 1, 3}).flatten(2).flatten(0, 1) * 255).round().to(at::kByte).contiguous();
  Frame picture{{}, {}, {sheet.data_ptr<std::uint8_t>()}, {sheet.size(1)}};
  picture.format.width = static_cast<int>(sheet.size(1));
  picture.format.height = static_cast<int>(sheet.size(0));
  picture.format.mark(&Provenance::simulated, simulated);
  write_png(path, picture, true);
}

class RigTraining {
 public:
  RigTraining(const TrainingOptions& options, const TrainingHooks& hooks)
      : options_(options),
        hooks_(hooks),
        preset_(Preset::named(options.preset)),
        resume_path_(options.output + ".resume") {
    if (std::filesystem::exists(resume_path_))
      resumed_ = Archive::parse(MappedFile(resume_path_).bytes(), resume_path_);
    check_writable(options.output, options.overwrite || resumed_);
    check_writable(sheet_path(), options.overwrite || resumed_);
    replacing_ = resumed_ ? resumed_->metadata["replacing"] == "1" : std::filesystem::exists(options.output);
    if (!options.from.empty()) {
      start_ = Model::load(options.from);
      if (start_->card.kind != "rig")
        throw Error(Fault::settings, options.from, " is no rig's model, so it cannot be fine-tuned on pairs.");
      preset_.card = start_->card;
      preset_.rate /= 3;
    }
    data_ = read_dataset(options, options.resolution > 0 ? options.resolution : preset_.resolution,
                         start_ ? start_->card.reduction : 0, preset_.card.mpdmp.zoom, hooks.stop);
    if (data_.pairs.size() < std::max(2, options.folds)) {
      throw Error(Fault::settings, options.folder, " has ", data_.pairs.size(),
                  " pairs, too few to hold any out. A useful model needs a hundred or more.");
    }
    describe();
  }

  bool run(std::ostream& report) {
    // A fold that was finished before an interruption has left its scores, and the best of them its model.
    Json folds = resumed_ ? Json::parse(resumed_->metadata["folds"]) : Json::array();
    for (int fold = static_cast<int>(folds.size()); fold < options_.folds; ++fold) {
      if (!train_fold(fold, folds)) return false;
    }
    std::filesystem::remove(resume_path_);
    TextTable table{{{"Held out", "SSIM", "PCC", "PSNR", "MSE"}}};
    const auto add = [&](const std::string& name, std::size_t first, std::size_t count) {
      auto& row = table.rows.emplace_back(1, name);
      for (const char* score : {"SSIM", "PCC", "PSNR", "MSE"}) {
        double sum = 0;
        for (auto fold = first; fold < first + count; ++fold) sum += folds[fold][score].get<double>();
        row.push_back(TextTable::fixed(sum / static_cast<double>(count), 4));
      }
    };
    for (std::size_t fold = 0; fold < folds.size(); ++fold)
      add(cat(folds.size() > 1 ? cat("fold ", fold + 1, ", ") : "", folds[fold]["pairs"], " pairs"), fold, 1);
    if (folds.size() > 1) add("mean", 0, folds.size());
    report << table.aligned() << (data_.simulated ? "These pairs are simulated.\n" : "") << "Model: " << options_.output
           << "\nInput, result and truth: " << sheet_path().string() << "\n";
    return true;
  }

 private:
  Path sheet_path() const { return Path(options_.output).replace_extension(".png"); }

  void describe() {
    auto& card = preset_.card;
    card.reduction = data_.reduction;
    card.intensity = data_.pairs.scattered.select(1, 0).mean().item<double>();
    if (!(card.intensity > 0)) throw Error(Fault::reading, "The frames in ", options_.folder, "/scattered are black.");
    data_.pairs.scattered /= card.intensity;
    card.scores = Json::object();
    card.trained_on = {
        {"folder",
         std::filesystem::weakly_canonical(Path(options_.folder) / "clear").parent_path().filename().string()},
        {"pairs", data_.pairs.size()},
        {"width", data_.width},
        {"height", data_.height},
        {"simulated", data_.simulated},
        {"preset", options_.preset},
        {"seed", options_.seed},
        {"folds", options_.folds},
        {"from", start_ ? start_->name : ""}};
    job_ = cat(text_of(card.trained_on), " ", card.reduction, " ", card.intensity);
    if (resumed_ && resumed_->metadata["job"] != job_) {
      throw Error(
          Fault::settings, resume_path_,
          " is from a run with other pairs or options. Repeat that command, or delete the file to start afresh.");
    }
  }

  bool train_fold(int fold, Json& folds) {
    const auto count = data_.pairs.size();
    const auto order = at::randperm(count, at::detail::createCPUGenerator(options_.seed), at::kLong);
    const auto begin = options_.folds > 1 ? fold * count / options_.folds : 0;
    const auto end = options_.folds > 1 ? (fold + 1) * count / options_.folds : std::max<std::int64_t>(1, count / 10);
    const auto held = order.slice(0, begin, end);
    auto training = data_.pairs.only(at::cat({order.slice(0, 0, begin), order.slice(0, end)}));
    auto held_out = data_.pairs.only(held);
    Model model{preset_.card, {}, learn_grain(training.scattered)};
    for (auto* pairs : {&training, &held_out}) pairs->scattered = without_grain(pairs->scattered, model.grain);
    const auto traits = traits_of(blurred(training.scattered, 0.9)).to(at::kDouble);
    const auto numbers = [](const at::Tensor& row) {
      return std::vector(row.data_ptr<double>(), row.data_ptr<double>() + row.numel());
    };
    model.card.usual_traits = numbers(traits.mean(0));
    model.card.trait_spreads = numbers(((traits - traits.mean(0)).square().mean(0) + 0.01).sqrt());

    const auto restorer = tsmpn_restorer(model.card);
    auto seeded = options_;
    // Not the same batches again.
    if (resumed_) seeded.seed ^= static_cast<int>(std::hash<std::string>()(resumed_->metadata["sha256"]) % 100000);
    Trainer trainer(start_ ? Layers(start_->weights, options_.from) : layers_for(restorer, options_.seed),
                    rig_lesson(restorer, training, held_out, preset_, seeded), options_.device,
                    60 * options_.minutes / options_.folds, options_.steps);
    if (resumed_ && resumed_->metadata.contains("resume")) trainer.restore(*resumed_);
    resumed_.reset();

    const auto save_state = [&](bool within_fold) {
      auto state = model.archive();
      if (within_fold) trainer.store(state);
      state.metadata.insert({{"job", job_}, {"folds", folds.dump()}, {"replacing", cat(replacing_)}});
      write_file(resume_path_, state.bytes(), true);
    };
    auto hooks = hooks_;
    hooks.on_progress = [&](TrainingProgress progress) {
      progress.seconds_left +=
          (options_.folds - 1 - fold) * progress.seconds_left / std::max(1 - progress.fraction, 1e-9);
      progress.fraction = (fold + progress.fraction) / options_.folds;
      hooks_.on_progress(progress);
    };
    const bool finished = trainer.run(hooks, [&] {
      model.weights = trainer.best();
      model.card.trained_on["steps"] = trainer.steps();
      save_state(true);
      if (fold == 0 && !replacing_) write_file(options_.output, model.archive().bytes(), true);
    });
    if (!finished) return false;

    model.weights = trainer.best();
    Layers best(model.weights, options_.output);
    const auto pictures = restore_all(restorer, best, held_out.scattered);
    std::vector<Path> clear_files;
    for (std::int64_t index = 0; index < held.size(0); ++index)
      clear_files.push_back(data_.clear_files[held[index].item<std::int64_t>()]);
    auto& scores = model.card.scores = picture_scores(pictures, clear_files);
    scores["pairs"] = held.size(0);
    if (std::all_of(folds.begin(), folds.end(),
                    [&](const Json& earlier) { return earlier["PSNR"] < scores["PSNR"]; })) {
      write_file(options_.output, model.archive().bytes(), true);
      write_contact_sheet(sheet_path(), held_out, pictures, data_.simulated);
    }
    folds.push_back(scores);
    save_state(false);
    return true;
  }

  const TrainingOptions& options_;
  const TrainingHooks& hooks_;
  Preset preset_;
  std::string resume_path_;
  std::string job_;  // what a resumed run must have in common with the first
  bool replacing_;   // an earlier model stays until a fold is finished
  std::optional<Archive> resumed_;
  std::optional<Model> start_;
  Dataset data_;
};

}  // namespace

bool train_rig(const TrainingOptions& options, const TrainingHooks& hooks, std::ostream& report) {
  start_torch_threads();
  try {
    return RigTraining(options, hooks).run(report);
  } catch (const Cancelled&) {
    return false;
  }
}

}  // namespace spi
