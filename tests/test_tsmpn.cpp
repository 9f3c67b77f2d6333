#include <opencv2/imgcodecs.hpp>

#include <future>

#include "base/parallel.hpp"
#include "launch.hpp"
#include "measure/similarity.hpp"
#include "rigs.hpp"
#include "scatter/training/augmenter.hpp"
#include "scatter/training/rig_lesson.hpp"
#include "scatter/tsmpn/rig.hpp"
#include "scatter/tsmpn/stages.hpp"

namespace spi::test {
namespace {

const std::string rig = "spisrc scene=ground-glass ";

double likeness(const Frame& picture, const Frame& truth) {
  Similarity similarity;
  const auto shown = cube_of(256, 256, 1, 1, [&](int, int x, int y) { return picture.row(y)[x] / 255.0; });
  similarity.add(shown.cube().data, truth.cube().data, 256, 256, 1);
  return similarity.pcc();
}

TrainingOptions short_run(int pairs, int steps) {
  run(cat(rig, "num-buffers=", pairs, " training-location=shots ! fakesink"));
  TrainingOptions options{"shots", "rig.safetensors"};
  options.steps = steps;
  options.resolution = 16;
  return options;
}

std::string trained(const TrainingOptions& options, const TrainingHooks& hooks = {}) {
  std::ostringstream report;
  return train_rig(options, hooks, report) ? report.str() : "stopped";
}

SPI_TEST(the_builtin_model_sees_unseen_shapes_and_despeckles_for_itself) {
  const auto source = rig + "shapes=letters num-buffers=3 ";
  const auto both = run(source + "truth-location=t%d.hdr ! polardemosaic ! despeckle ! tsmpn legend=false");
  const auto alone = run(source + "! polardemosaic ! tsmpn legend=false");
  for (int index = 0; index < 3; ++index) {
    EXPECT_NEAR(likeness(both.frames.at(index), read_as_cube(cat("t", index, ".hdr"))), 1, 0.15);
    EXPECT(identical(both.frames[index], alone.frames.at(index)));
  }
  expect_in(both.messages.back(), "distance=");
  EXPECT(
      both.warnings.empty() &&
      run(source + "distance=50 target-material=steel ground-material=wood ! polardemosaic ! tsmpn").warnings.empty());
}

SPI_TEST(despeckle_treats_a_simulated_frame_as_it_would_a_real_one) {
  auto frame = std::move(run(rig + "num-buffers=1 ! polardemosaic").frames.at(0));
  const auto simulated = Harness("despeckle").process(frame);
  frame.format.provenance = {};
  frame.format.notes = {};
  EXPECT(identical(Harness("despeckle").process(frame), simulated));
  // Straight before tsmpn, it takes that model, whatever the frames.
  const auto wanted = Harness("despeckle model=builtin ! tsmpn model=builtin").process(frame);
  EXPECT(identical(Harness("despeckle ! identity ! tsmpn model=builtin").process(frame), wanted));
  Harness apart("despeckle ! stokesprobe ! tsmpn model=builtin");
  EXPECT(!identical(apart.process(frame), wanted));
  expect_in(apart.said(), "another model");
}

SPI_TEST(libtorch_gets_the_threads_that_it_is_given_whatever_ran_before) {
  for (const int threads : {3, 1, 5}) {
    std::async(std::launch::async, [threads] {
      const ThreadLimit limit(threads);
      const LoadedModel model("", "speckle", Device::cpu);
      EXPECT(at::get_num_threads() == threads && thread_count() == threads);
    }).get();
  }
}

SPI_TEST(the_builtin_model_refuses_real_footage_unless_asked) {
  cv::imwrite("real.png", cv::Mat(37, 51, CV_8U, 99));
  expect_refusal("spisrc location=real.png ! polardemosaic ! tsmpn", "gst-spi train");
  const auto asked =
      run("spisrc location=real.png ! polardemosaic ! tsmpn model=builtin ! video/x-raw,format=GRAY16_LE");
  EXPECT(asked.frames.at(0).format.width == 51 && asked.frames[0].format.height == 37);
  expect_in(asked.warnings, "far from the model's training data");
}

SPI_TEST(despeckled_frames_are_physical_at_the_same_level) {
  for (const char* element : {"despeckle", "despeckle model=builtin"}) {
    for (const int side : {1, 7, 90}) {
      cv::RNG random(1);
      auto frame = cube_of(side + 1, side, 4, 1, [&](int plane, int x, int) {
        return plane == 0 ? (x < 40 ? 0.2 : 0.6) * std::exp(random.gaussian(0.3)) : 0.05;
      });
      const auto result = Harness(element).process(frame);
      const auto stokes = tensor_of(result.cube(), 4)[0];
      EXPECT_NEAR(stokes[0].mean().item<double>() / tensor_of(frame.cube(), 4)[0][0].mean().item<double>(), 1, 0.02);
      EXPECT((stokes.narrow(0, 1, 3).square().sum(0).sqrt() <= stokes[0] * 1.0001).all().item<bool>());
      expect_in(result.format.notes.at(0), "despeckled by built-in");
      for (int component = 0; component < 4; ++component) frame.cube().plane(component)[1] = not_a_number;
      const auto holed = Harness(element).process(frame);
      EXPECT(tensor_of(holed.cube(), 4).isnan().sum().item<int>() == 4);
    }
  }
}

SPI_TEST(despeckle_helps_a_speckled_reconstruction_and_spares_a_clean_one) {
  for (const double contrast : {0.3, 0.0}) {
    const auto error_with = [&](const char* stage) {
      const auto chain = run(cat("spisrc num-buffers=1 truth-location=t.hdr overwrite=true speckle=", contrast,
                                 " ! remap ! ", stage, " ! stokesdemod"));
      return rms_difference(chain.frames.at(0), read_as_cube("t.hdr"));
    };
    const double gain = 20 * std::log10(error_with("identity") / error_with("despeckle"));
    expect(gain > (contrast > 0 ? 2.5 : -0.1), cat("The gain is ", gain, " dB at a contrast of ", contrast));
  }
}

SPI_TEST(a_flip_or_turn_changes_the_angle_with_the_picture) {
  // Light polarized along a line through the centre stays along it.
  auto frames = at::zeros({1, 3, 5, 5});
  frames[0].select(1, 1).select(1, 4).copy_(at::tensor({1.0F, 0.6F, 0.8F}));
  for (int orientation = 0; orientation < 8; ++orientation) {
    const auto moved = reoriented({frames, frames}, orientation).scattered[0].flatten(1);
    const auto at = moved[0].argmax().item<int>();
    const int row = at / 5;
    const double angle = 2 * std::atan2(2 - row, at % 5 - 2);
    EXPECT_NEAR(moved[1][at].item<double>(), std::cos(angle), 1e-6);
    EXPECT_NEAR(moved[2][at].item<double>(), std::sin(angle), 1e-6);
  }
}

SPI_TEST(checkpointing_gives_the_same_gradient) {
  const ModelCard card;
  const auto restorer = tsmpn_restorer(card);
  const auto frames = at::rand({2, 3, 32, 32}) + at::tensor({2.0F, 0.0F, 0.0F}).view({3, 1, 1});
  const auto gradient = [&](bool checkpointing) {
    auto layers = layers_for(restorer, 1);
    layers.training = true;
    layers.checkpointing = checkpointing;
    const auto flat = layers.flatten().requires_grad_();
    layers.bind(flat, at::kFloat);
    auto penalty = at::zeros({});
    const auto picture = restorer(layers, frames, penalty);
    layers.backward(picture.square().mean() + penalty);
    return flat.grad();
  };
  const auto plain = gradient(false);
  EXPECT_NEAR(((gradient(true) - plain).norm() / plain.norm()).item<double>(), 0, 1e-3);
}

SPI_TEST(training_learns_stops_resumes_and_fine_tunes) {
  auto options = short_run(30, 120);
  std::stop_source stop;
  std::vector<TrainingProgress> seen;
  const auto watch = [&](const TrainingProgress& progress) {
    seen.push_back(progress);
    if (progress.steps == 50) stop.request_stop();
  };
  EXPECT(trained(options, {stop.get_token(), watch}) == "stopped");
  EXPECT(Model::load("rig.safetensors").card.trained_on["steps"] == 50);
  expect_in(trained(options, {{}, watch}), "These pairs are simulated");
  EXPECT(seen.size() == 120 && seen.back().best_psnr > seen.front().best_psnr + 4);
  EXPECT(!std::filesystem::exists("rig.safetensors.resume") && !cv::imread("rig.png").empty());
  EXPECT(run(rig + "num-buffers=1 ! polardemosaic ! despeckle model=rig.safetensors ! tsmpn model=rig.safetensors")
             .frames.size() == 1);
  expect_in(error_from([&] { trained(options); }), "exists already");

  // A run that is stopped has not touched the model that it was to replace.
  const auto earlier = checksum_of("rig.safetensors");
  options.overwrite = true;
  stop = {};
  EXPECT(trained(options, {stop.get_token(), watch}) == "stopped" && checksum_of("rig.safetensors") == earlier);

  bench::run("gst-spi train shots --from rig.safetensors --steps 2 --output tuned.safetensors");
  EXPECT(Model::load("tuned.safetensors").card.scores["PSNR"].get<double>() >
         Model::load("rig.safetensors").card.scores["PSNR"].get<double>() - 0.2);
}

SPI_TEST(training_cross_validates_stokes_cubes_and_names_lone_files) {
  auto options = short_run(6, 2);
  options.folds = 3;
  std::filesystem::rename("shots/scattered", "raw");
  std::filesystem::create_directory("shots/scattered");
  run("spisrc location=raw/%05d.png ! polardemosaic ! cubesink location=shots/scattered/%05d.hdr");
  expect_in(trained(options), "fold 3, 2 pairs");
  options.overwrite = true;
  std::filesystem::remove("shots/clear/00004.png");
  expect_in(error_from([&] { trained(options); }), "00004.hdr");
}

SPI_TEST(the_papers_preset_takes_steps_on_small_crops) {
  auto options = short_run(3, 1);
  options.preset = "paper";
  options.resolution = 32;
  options.crop = 16;
  trained(options);
  const auto card = Model::load("rig.safetensors").card;
  EXPECT(card.mtrds.iterations == 6 && card.mtrds.blocks == 8 && card.mpdmp.depths == std::vector{3, 6, 8, 10, 5} &&
         card.trained_on["steps"] == 1);
}

SPI_TEST(damaged_and_foreign_models_are_refused_by_name) {
  const auto model = Model::builtin("ground-glass");
  const auto bytes = model.archive().bytes();
  EXPECT(bytes.size() < 5'000'000);
  auto flipped = bytes;
  flipped.back() ^= 1;
  auto wider = model;
  wider.card.mtrds.width *= 2;
  auto newer = model.archive();
  newer.metadata["gst-spi"] = "2";
  for (const auto& bad :
       {std::string(), std::string("not a model at all"), bytes.substr(0, 100), bytes.substr(0, bytes.size() / 2),
        flipped, Archive{model.weights, {}}.bytes(), wider.archive().bytes(), newer.bytes()}) {
    write_file("bad.safetensors", bad, true);
    expect_refusal(rig + "num-buffers=1 ! polardemosaic ! tsmpn model=bad.safetensors", "bad.safetensors");
  }
}

}  // namespace
}  // namespace spi::test
