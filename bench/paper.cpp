// Redoes the DIP-SP paper's experiments on simulated scenes, through gst-launch-1.0. Give names to run only some.
#include <iostream>

#include "base/text_table.hpp"
#include "instrument/instrument.hpp"
#include "io/cube_file.hpp"
#include "launch.hpp"
#include "measure/scores.hpp"
#include "measure/similarity.hpp"
#include "numeric/statistics.hpp"
#include "optics/quantity.hpp"
#include "optics/unseen.hpp"
#include "scenes.hpp"
#include "sensor/capture.hpp"

namespace spi::bench {
namespace {

using Plates = std::vector<std::array<double, 2>>;

const Plates one_plate{{1.1, 22.5}};
const Plates two_plates{{0.3, 0}, {0.6, 45}};
const Plates thick_plates{{0.9, 0}, {1.8, 45}};
const std::vector<std::pair<std::string, Plates>> both_modulators{{"two", two_plates}, {"one", one_plate}};

/// A scene as one modulator reads it, ready to be reconstructed in several ways.
class Trial {
 public:
  Trial(const SceneOptions& options, const Plates& plates, double sigma)
      : truth_(make_scene(options)), told_(plates_text(plates)) {
    const auto modulator = *load_instrument("", told_).modulator;
    write_frame("in.hdr", encode(truth_, modulator, sigma), true);
  }

  /// `told` is the instrument that the element is given; by default the true one.
  Trial& run(const std::string& element, const std::string& told = "") {
    write_file("told.toml", told.empty() ? told_ : told, true);
    last = bench::run(cat("gst-launch-1.0 -m cubesrc location=in.hdr ! ", element,
                          " instrument=told.toml ! cubesink location=out.hdr overwrite=true"));
    result_.emplace(read_as_cube("out.hdr"));
    return *this;
  }

  /// Over the combinations that the optics see, for a peak of 1.
  Similarity similarity() const {
    Similarity all;
    const auto area = truth_.cube().area();
    const int bands = truth_.format.bands;
    const Cube pair(2, truth_.format.height, truth_.format.width);
    for (const auto& combination : seen_combinations(result_->format.unseen)) {
      const Weights direction = Eigen::RowVector4d(combination.data()).normalized().cast<float>();
      for (int band = 0; band < bands; ++band) {
        for (int side = 0; side < 2; ++side)
          mix(direction, {(side == 0 ? *result_ : truth_).cube().plane(band), area * bands}, {pair.plane(side), area},
              static_cast<int>(area));
        all.add(pair.plane(0), pair.plane(1), pair.height, pair.width, 1);
      }
    }
    return all;
  }

  std::string psnr() const { return TextTable::fixed(similarity().psnr(1), 1); }
  std::string notes() const { return join(result_->format.notes, ", "); }

  /// Of the curves of the mean over 5×5 pixels in the middle of each zone; S1..S3 are relative to S0.
  double curve_rmse(Quantity quantity) const {
    const auto formula = Formula::of(quantity);
    if (standing_of(formula, result_->format) == Standing::not_measured) return NAN;
    const int side = truth_.format.width;
    const int bands = truth_.format.bands;
    double sum = 0;
    for (int sample = 0; sample < 9 * bands; ++sample) {
      const auto value_in = [&](const Frame& frame) {
        std::array<float, 4> mean{};
        for (int component = 0; component < 4; ++component) {
          const Eigen::Map<const Weights> plane(frame.cube().plane(component * bands + sample / 9), side, side);
          mean[component] =
              plane.block((2 * (sample % 3) + 1) * side / 6 - 2, (2 * (sample / 3 % 3) + 1) * side / 6 - 2, 5, 5)
                  .mean();
        }
        float value = 0;
        evaluate(formula, {mean.data(), &mean[1], &mean[2], &mean[3]}, &value, 1);
        return info_of(quantity).measure == Measure::signed_intensity ? value / mean[0] : value;
      };
      const double error = value_in(*result_) - value_in(truth_);
      sum += square(quantity == Quantity::aolp ? std::remainder(error, 180) : error);
    }
    return std::sqrt(sum / (9 * bands));
  }

  /// Of the picture's mean Stokes spectra, taken as one long vector.
  double mean_degree() const {
    const int bands = truth_.format.bands;
    const Eigen::VectorXf mean =
        Eigen::Map<const Weights>(result_->cube().data, Index{4} * bands, result_->cube().area()).rowwise().mean();
    return mean.tail(3 * bands).norm() / mean.head(bands).norm();
  }

  static double stated_error() {
    const StoredErrorBars errors(open_cube("out.hdr").errors.get());
    return sampled_quantile(errors.planes.data, errors.area() * errors.bands, 0.5);
  }

  Run last{};

 private:
  StoredFrame truth_;
  std::string told_;
  std::optional<StoredFrame> result_;
};

void print(const char* title, const TextTable& table) {
  std::cout << "\n### " << title << "\n\n" << table.aligned() << std::flush;
}

// The paper's scene has polarization that swings back and forth along the spectrum.
constexpr double paper_cycles = 1;

void table_1() {
  TextTable table{
      {{"Plates", "Noise", "Method", "PSNR", "S0", "S1/S0", "S2/S0", "S3/S0", "AoLP", "DoLP", "DoCP", "DoP"}}};
  auto modulators = both_modulators;
  modulators.insert(modulators.begin(), {"thick", {{0.45, 0}, {0.9, 45}}});
  for (const auto& [name, plates] : modulators) {
    for (const double sigma : {0.05, 0.2}) {
      Trial trial({.side = 256, .cycles = paper_cycles}, plates, sigma);

      for (const std::string element : {"stokesdemod method=twist-sp", "stokesdemod", "dipsp"}) {
        trial.run(element);
        auto& row = table.rows.emplace_back(std::vector{name, cat(sigma), element, trial.psnr()});
        for (const auto quantity : {Quantity::s0, Quantity::s1, Quantity::s2, Quantity::s3, Quantity::aolp,
                                    Quantity::dolp, Quantity::docp, Quantity::dop}) {
          row.push_back(TextTable::fixed(trial.curve_rmse(quantity), quantity == Quantity::aolp ? 1 : 4));
        }
      }
    }
  }
  print("Table 1: RMSE of the curves", table);
}

/// A row of PSNRs, one for each value.
void sweep(TextTable& table, const std::string& name, const std::vector<double>& values,
           const std::function<std::string(double)>& psnr_at) {
  auto& row = table.rows.emplace_back(1, name);
  std::vector<std::string> cells;
  cells.reserve(values.size());
  for (const double value : values) cells.push_back(cat(value, ": ", psnr_at(value)));
  row.push_back(join(cells, ", "));
}

// These sweeps tell of the optics, which the network does not change.
constexpr const char* live_method = "stokesdemod";

void figure_10() {
  TextTable table{{{"Varied", "Value: PSNR"}}};
  const auto psnr_of = [](const Plates& plates) { return Trial({.side = 96}, plates, 0.05).run(live_method).psnr(); };
  sweep(table, "one plate, degrees", {7.5, 15, 22.5, 30, 37.5}, [&](double degrees) {
    return psnr_of({{1.1, degrees}});
  });
  sweep(table, "one plate, mm", {0.3, 0.7, 1.1, 1.5, 1.9}, [&](double mm) { return psnr_of({{mm, 22.5}}); });
  sweep(table, "second plate, degrees", {15, 22.5, 30, 37.5, 45}, [&](double degrees) {
    return psnr_of({{0.3, 0}, {0.6, degrees}});
  });
  sweep(table, "first of two plates, mm", {0.15, 0.3, 0.45, 0.6, 0.9}, [&](double mm) {
    return psnr_of({{mm, 0}, {2 * mm, 45}});
  });
  print("Fig. 10: angle and thickness", table);
}

void figure_11() {
  TextTable table{{{"Told wrongly", "Error: PSNR"}}};
  for (const auto& modulator : both_modulators) {
    const auto& plates = modulator.second;
    for (const double sigma : {0.05, 0.2}) {
      Trial trial({.side = 96}, plates, sigma);
      const auto name = cat(modulator.first, ", noise ", sigma);
      sweep(table, name + ", thickness in %", {0, 1, 2, 3, 5},
            [&](double percent) { return trial.run(live_method, plates_text(plates, percent / 100, false)).psnr(); });
      sweep(table, name + ", angle in degrees", {0.5, 1, 2, 5}, [&](double degrees) {
        auto turned = plates;
        turned.back()[1] += degrees;
        return trial.run(live_method, plates_text(turned)).psnr();
      });
    }
  }
  print("Fig. 11: wrong plates, with a tolerance of 3.5%; angles are not calibrated", table);
}

void figure_12() {
  TextTable table{{{"Network", "Iterations: PSNR / SSIM"}}};
  for (const auto& [name, plates] : both_modulators) {
    Trial trial({}, plates, 0.05);
    for (const char* variant : {"network=res-unet", "network=deep-decoder"}) {
      // With epsilons of 0, the paper's rule never stops a fit.
      sweep(table, cat(name, ", ", variant), {0, 50, 150}, [&](double count) {
        const auto found =
            trial.run(cat("dipsp stop=paper stop-ssim=0 stop-psnr=0 ", variant, " max-iterations=", count))
                .similarity();
        return TextTable::fixed(found.psnr(1), 1) + " / " + TextTable::fixed(found.ssim(), 3);
      });
    }
  }
  print("Fig. 12: quality against iterations", table);
}

void variants() {
  TextTable table{{{"Element", "PSNR", "Seconds"}}};
  Trial trial({.side = 400}, two_plates, 0.05);
  for (const char* element :
       {"stokesdemod method=fourier", "stokesdemod method=twist-tv", "stokesdemod method=twist-sp", "stokesdemod",
        "dipsp max-iterations=0", "dipsp", "dipsp precision=float32", "dipsp basis=legendre-dct", "dipsp prior=none",
        "dipsp network=deep-decoder", "dipsp schedule=per-band", "dipsp stop=paper"}) {
    trial.run(element);
    table.rows.push_back({element, trial.psnr(), TextTable::fixed(trial.last.seconds, 1)});
  }
  print("Methods and variants, 400x400x100, file to file", table);
}

void video_and_memory() {
  const auto seconds_for = [](int frames) {
    return launch(cat("spisrc num-buffers=", frames, " ! remap ! dipsp ! fakesink")).seconds;
  };
  const double first = seconds_for(1);
  const double later = (seconds_for(6) - first) / 5;
  TextTable table{
      {{"dipsp", "Seconds", "Remark"},
       {"The moving chart's first frame", TextTable::fixed(first, 1), ""},
       {"Each later frame", TextTable::fixed(later, 1), TextTable::fixed(later / first, 2) + " of the first"}}};
  // The scene is freed before the run, since a child's peak memory counts from that of this process.
  write_frame(
      "in.hdr",
      encode(make_scene({.side = 1024, .bands = 200}), *load_instrument("", plates_text(two_plates)).modulator, 0.05),
      true);
  write_file("told.toml", plates_text(two_plates), true);
  const auto large = launch("cubesrc location=in.hdr ! dipsp instrument=told.toml ! fakesink");
  table.rows.push_back({"1024x1024x200", TextTable::fixed(large.seconds, 1),
                        TextTable::fixed(large.peak_megabytes / 1024, 1) + " GB at most"});
  print("Video and large cubes", table);
}

void despeckling() {
  TextTable table{{{"Speckle", "Reconstructor", "PSNR", "PSNR behind despeckle"}}};
  for (const double contrast : {0.3, 0.0}) {
    for (const char* element : {"stokesdemod", "dipsp"}) {
      auto& row = table.rows.emplace_back(std::vector<std::string>{cat(contrast), element});
      for (const char* stage : {"identity", "despeckle"}) {
        launch(cat("spisrc num-buffers=1 truth-location=truth.hdr overwrite=true speckle=", contrast, " ! remap ! ",
                   stage, " ! ", element, " ! cubesink location=out.hdr overwrite=true"));
        row.push_back(TextTable::fixed(score(read_as_cube("out.hdr"), read_as_cube("truth.hdr"), 0).front().second, 1));
      }
    }
  }
  print("The simulated chart, with and without despeckle", table);
}

void spectral_resolution() {
  TextTable table{{{"Plates", "Cycles: RMSE of S1/S0 (median error bar)"}}};
  for (const auto& modulator : {std::pair("0.3 and 0.6 mm", two_plates), std::pair("0.9 and 1.8 mm", thick_plates)}) {
    sweep(table, modulator.first, {1, 2, 3, 4, 6, 8}, [&](double cycles) {
      Trial trial({.side = 96, .cycles = cycles}, modulator.second, 0.05);
      const double error = trial.run(live_method).curve_rmse(Quantity::s1);
      return cat(TextTable::fixed(error, 3), " (", TextTable::fixed(Trial::stated_error(), 3), ")",
                 trial.notes() == "simulated" ? "" : "*");
    });
  }
  print("Polarization that turns with wavelength; * marks a result with a warning note", table);

  TextTable lamp{{{"Element", "False DoP", "Notes"}}};
  Trial trial({.degree = 0, .lamp = Lamp::fluorescent}, two_plates, 0.02);
  for (const char* element : {"stokesdemod method=fourier", "stokesdemod"})
    lamp.rows.push_back({element, TextTable::fixed(trial.run(element).mean_degree(), 3), trial.notes()});
  print("An unpolarized fluorescent lamp", lamp);
}

}  // namespace
}  // namespace spi::bench

int main(int argc, char** argv) {
  using namespace spi::bench;  // NOLINT(google-build-using-namespace)
  return run_parts({{"table1", table_1},
                    {"fig10", figure_10},
                    {"fig11", figure_11},
                    {"fig12", figure_12},
                    {"variants", variants},
                    {"resolution", spectral_resolution},
                    {"despeckle", despeckling},
                    {"video", video_and_memory}},
                   argc, argv);
}
