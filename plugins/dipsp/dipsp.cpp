// spisrc num-buffers=3 ! remap ! dipsp ! stokesviz ! videoconvert ! x264enc ! mp4mux ! filesink location=scene.mp4
#include "common/network_settings.hpp"
#include "common/reconstruction.hpp"
#include "dipsp/solver.hpp"

namespace spi::gst {
namespace {

struct DipSettings : ReconstructionSettings, FitOptions {};

class DeepImagePrior : public Reconstruction<DipSettings> {
 public:
  static About about() {
    return {"dipsp", "Deep image prior",
            "Turns a channeled spectral cube into a Stokes cube, by fitting an untrained network to it (DIP-SP)",
            spectral_cubes, full_stokes_cubes};
  }

  static Properties<Settings> properties() {
    auto table = shared_properties();
    return add_device(table, &Settings::device)
        .add("network", &Settings::network, "The untrained network",
             {{"res-unet", "A residual U-Net"}, {"deep-decoder", "1x1 convolutions and upsampling"}})
        .add("prior", &Settings::prior, "What is asked of the polarization",
             {{"sparsity", "Few states in each neighborhood, on spectral bases"},
              {"none", "Any states, band by band (plain DIP)"}})
        .add("basis", &Settings::basis, "The bases of prior=sparsity",
             {{"learned", "Learned from the cube"}, {"legendre-dct", "The paper's Legendre polynomials and cosines"}})
        .add("schedule", &Settings::schedule, "In which order bands are fitted",
             {{"joint", "All together"}, {"per-band", "Each from the last, training only the last two layers"}})
        .add("stop", &Settings::stop, "When a fit ends",
             {{"holdout", "When data that it has not seen stops improving"},
              {"paper", "When SSIM and PSNR stop changing (Eq. 15)"}})
        .add("stop-interval", &Settings::stop_interval, "Eq. 15's q, in iterations", 1, 10000)
        .add("stop-ssim", &Settings::stop_ssim, "Eq. 15's first epsilon", 0, 1)
        .add("stop-psnr", &Settings::stop_psnr, "Eq. 15's second epsilon, in dB", 0, 100)
        .add("max-iterations", &Settings::max_iterations, "The most steps for a frame", 0, 1000000)
        .add("max-seconds", &Settings::max_seconds,
             "The most seconds of steps for a frame; 0 for no limit. A limit makes results depend on the machine", 0,
             1e6)
        .add("seed", &Settings::seed, "One seed and thread count give one result on a CPU", 0, G_MAXINT)
        .add("precision", &Settings::precision, "Of the convolutions",
             {{"auto", "bfloat16 on a CPU that has it"}, {"float32", "Always float32"}});
  }

  Format configure(const Format& input) override {
    if (!solver_ || solver_->options() != static_cast<const FitOptions&>(settings)) solver_.emplace(settings);
    return Reconstruction::configure(input);
  }

  void reset() override {
    solver_.reset();
    Reconstruction::reset();
  }

 private:
  Solver solver(Fields& fields) override {
    return [this, &fields](const Problem& problem, CubeSpan stokes) {
      FitReport report;
      auto errors = solver_->solve(problem, stokes, report);
      fields["iterations"] = std::int64_t{report.iterations};
      fields["stop-reason"] = std::string(report.stop_reason);
      fields["warm-start"] = report.warm_start;
      return errors;
    };
  }

  /// A frame takes seconds anyway, so it waits for all that it needs and is fitted thoroughly.
  ReconstructionOptions options() override { return {settings.self_calibrate, {.live = false, .thorough = true}}; }

  std::optional<DipSolver> solver_;
};

const Registration<DeepImagePrior> dipsp_registration;

}  // namespace
}  // namespace spi::gst
