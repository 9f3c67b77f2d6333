// cubesrc location=vendor.hdr ! stokesdemod instrument=rig.toml ! cubesink location=stokes.hdr
#include "common/reconstruction.hpp"
#include "demod/methods/rivals.hpp"

namespace spi::gst {
namespace {

enum class Method { live, fourier, twist_tv, twist_sp };

struct DemodulatorSettings : ReconstructionSettings {
  Method method = Method::live;
};

class Demodulator : public Reconstruction<DemodulatorSettings> {
 public:
  static About about() {
    return {"stokesdemod", "Stokes demodulator", "Turns a channeled spectral cube into a Stokes cube, live",
            spectral_cubes, full_stokes_cubes};
  }

  static Properties<Settings> properties() {
    return shared_properties().add("method", &Settings::method,
                                   "How to reconstruct; the others are there to be compared with the first",
                                   {{"live", "A Bayesian estimate for each cluster of alike pixels"},
                                    {"fourier", "Classical channel extraction"},
                                    {"twist-tv", "TwIST with total variation"},
                                    {"twist-sp", "TwIST with the Legendre and DCT sparsity prior"}});
  }

 private:
  Solver solver(Fields& /*fields*/) override {
    if (settings.method == Method::live) return {};
    const std::array rivals{solve_fourier, solve_twist_tv, solve_twist_sparse};
    return [rival = rivals[static_cast<int>(settings.method) - 1]](const Problem& problem, CubeSpan stokes) {
      rival(problem, stokes);
      return judge_rival(problem, stokes);
    };
  }
};

const Registration<Demodulator> stokesdemod_registration;

}  // namespace
}  // namespace spi::gst
