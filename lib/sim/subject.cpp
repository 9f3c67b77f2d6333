#include "sim/subject.hpp"

#include <algorithm>
#include <cmath>

#include "base/parallel.hpp"
#include "numeric/statistics.hpp"
#include "optics/lines.hpp"
#include "optics/state.hpp"
#include "sim/chart.hpp"
#include "sim/scramble.hpp"

namespace spi {
namespace {

/// An even surface that fills the picture.
class Board : public Subject {
 public:
  explicit Board(const Eigen::Vector4d& stokes) : stokes_(stokes) {}

  Matrix reflected_at(double /*nm*/) const override { return stokes_.transpose(); }
  void paint(const Vector& values, double /*x*/, double /*y*/, float* out, int count) const override {
    std::fill_n(out, count, static_cast<float>(values[0]));
  }

 protected:
  Eigen::Vector4d stokes_;
};

/// Random grays some pixels apart, joined smoothly.
class Texture : public Board {
 public:
  using Board::Board;

  void paint(const Vector& values, double x, double y, float* out, int count) const override {
    constexpr double grain = 4.3;
    const auto gray = [](double column, double row) {
      return static_cast<double>(scramble(scramble(std::llround(column)) + std::llround(row)) % 1024) / 1024;
    };
    const auto eased = [](double at) { return square(std::sin((at - std::floor(at)) * std::numbers::pi / 2)); };
    const double row = std::floor(y / grain);
    const double down = eased(y / grain);
    for (int i = 0; i < count; ++i) {
      const double column = std::floor((x + i) / grain);
      const auto at = [&](double own) { return std::lerp(gray(own, row), gray(own, row + 1), down); };
      out[i] =
          static_cast<float>(values[0] * (0.1 + 0.9 * std::lerp(at(column), at(column + 1), eased((x + i) / grain))));
    }
  }
};

class LitByLines : public Board {
 public:
  LitByLines(const Eigen::Vector4d& stokes, std::vector<Line> lines) : Board(stokes), lines_(std::move(lines)) {}

  Matrix stokes_at(double nm, double fwhm) const override {
    double sum = 0;
    for (const auto& line : lines_) sum += response(line, nm, fwhm);
    return sum * stokes_.transpose();
  }

  /// A line meets the modulator at its own wavelength, whichever band it falls in.
  std::vector<Vector> readings(const Modulator& modulator, const Bands& bands,
                               double (*efficiency)(double)) const override {
    std::vector<Vector> all(bands.count(), Vector::Zero(1));
    for (const auto& line : lines_) {
      if (line.nm < 0.9 * bands.nm.minCoeff() || line.nm > 1.1 * bands.nm.maxCoeff()) continue;
      const Vector nm = Vector::Constant(1, std::clamp(line.nm, bands.nm.minCoeff(), bands.nm.maxCoeff()));
      const Vector reading =
          modulator.measurement_matrix({nm, Vector::Constant(1, line.fwhm)}) * stokes_ * efficiency(line.nm);
      const double step = (bands.nm.maxCoeff() - bands.nm.minCoeff()) / static_cast<double>(bands.count());
      for (Index band = 0; band < bands.count(); ++band)
        all[band] += reading * response(line, bands.nm[band], bands.fwhm[band] > 0 ? bands.fwhm[band] : 20 * step);
    }
    return all;
  }

 private:
  static double response(const Line& line, double nm, double fwhm) {
    return 0.5 * std::exp(-0.5 * square((nm - line.nm) * fwhm_in_sigmas / std::max(std::hypot(fwhm, line.fwhm), 1e-3)));
  }

  std::vector<Line> lines_;
};

constexpr double finest_step_nm = 0.5;  // of the grid on which light is summed; the lamps' lines are 3 nm wide

/// A band's Gaussian response on that grid.
struct BandResponse {
  BandResponse(double nm, double fwhm) {
    constexpr double reach = 4;  // standard deviations
    const double sigma = fwhm / fwhm_in_sigmas;
    first = std::lround(std::max<double>(shortest_nm, nm - reach * sigma) / finest_step_nm);
    const Index last = std::lround(std::min<double>(longest_nm, nm + reach * sigma) / finest_step_nm);
    const auto steps =
        Eigen::ArrayXd::LinSpaced(last - first + 1, static_cast<double>(first), static_cast<double>(last));
    weights = (-0.5 * ((steps * finest_step_nm - nm) / sigma).square()).exp();
    weights /= weights.sum();
  }

  static bool resolved(double fwhm) { return fwhm > 4 * finest_step_nm; }
  double nm_at(Index step) const { return static_cast<double>(first + step) * finest_step_nm; }

  Index first;
  Vector weights;
};

std::unique_ptr<Subject> unlit_subject(const SubjectOptions& options) {
  const Eigen::Vector4d state = parse_state(options.polarization);
  // A polarizer takes some light, and so nothing clips.
  const Eigen::Vector4d light = state * (state.tail(3).norm() > 0.7 ? 0.8 : 1);
  switch (options.scene) {
    case SimulatedScene::dark:
      return std::make_unique<Board>(0 * light);
    case SimulatedScene::white:
      return std::make_unique<Board>(light);
    case SimulatedScene::texture:
      return std::make_unique<Texture>(light);
    case SimulatedScene::lines:
      return std::make_unique<LitByLines>(light, parse_lines(options.lines));
    default:
      return std::make_unique<Chart>();
  }
}

}  // namespace

Matrix Subject::stokes_at(double nm, double fwhm) const {
  const auto lit = [&](double own) -> Matrix { return radiance(lamp, own) * reflected_at(own); };
  if (!BandResponse::resolved(fwhm)) return lit(nm);
  const BandResponse response(nm, fwhm);
  Matrix sum = response.weights[0] * lit(response.nm_at(0));
  for (Index step = 1; step < response.weights.size(); ++step)
    sum += response.weights[step] * lit(response.nm_at(step));
  return sum;
}

// Each band sums S · m over its response. Narrow bands, and rows that were measured through the bands, have no need.
std::vector<Vector> Subject::readings(const Modulator& modulator, const Bands& bands,
                                      double (*efficiency)(double)) const {
  const auto through = [&](const Bands& own) {
    const Matrix rows = modulator.measurement_matrix(own);
    std::vector<Vector> all(own.count());
    parallel_each(static_cast<int>(own.count()),
                  [&](int band) { all[band] = stokes_at(own.nm[band], 0) * rows.row(band).transpose(); });
    return all;
  };
  const auto detected = [&](std::vector<Vector> all) {
    for (Index band = 0; band < bands.count(); ++band) all[band] *= efficiency(bands.nm[band]);
    return all;
  };
  if (modulator.measured || !BandResponse::resolved(bands.fwhm.minCoeff())) return detected(through(bands));
  const BandResponse lowest(bands.nm.minCoeff(), bands.fwhm.maxCoeff());
  const BandResponse highest(bands.nm.maxCoeff(), bands.fwhm.maxCoeff());
  const Index steps = highest.first + highest.weights.size() - lowest.first;
  const auto fine = through({Vector::LinSpaced(steps, lowest.nm_at(0), lowest.nm_at(steps - 1)), Vector::Zero(steps)});
  std::vector<Vector> all(bands.count(), Vector::Zero(fine.front().size()));
  parallel_each(static_cast<int>(bands.count()), [&](int band) {
    const BandResponse response(bands.nm[band], bands.fwhm[band]);
    for (Index step = 0; step < response.weights.size(); ++step)
      all[band] += response.weights[step] * fine[response.first - lowest.first + step];
  });
  return detected(std::move(all));
}

void Subject::paint_truth(const Bands& bands, CubeSpan cube) const {
  const auto count = static_cast<int>(bands.count());
  parallel_each(count, [&](int band) {
    const Matrix stokes = stokes_at(bands.nm[band], bands.fwhm[band]);
    for (int plane = band; plane < cube.count; plane += count) {
      const Vector values = stokes.col(plane / count);
      for (int y = 0; y < cube.height; ++y) paint(values, 0, y, cube.row(plane, y), cube.width);
    }
  });
}

std::unique_ptr<Subject> make_subject(const SubjectOptions& options) {
  auto subject = unlit_subject(options);
  subject->lamp = options.lamp;
  return subject;
}

}  // namespace spi
