#include "calibrate/lattice.hpp"

#include <opencv2/imgproc.hpp>

#include "base/parallel.hpp"
#include "cube/matrix_of.hpp"
#include "numeric/statistics.hpp"

namespace spi {
namespace {

/// By lag, with a lag of 0 at (0, 0) and negative ones wrapped around. Each is a mean over the overlap, and 1 at 0.
cv::Mat1f autocorrelation(const cv::Mat1f& picture) {
  const auto correlate = [&](const cv::Mat1f& values) {
    cv::Mat1f padded(cv::getOptimalDFTSize(2 * values.rows), cv::getOptimalDFTSize(2 * values.cols), 0.0F);
    values.copyTo(padded({{0, 0}, values.size()}));
    cv::dft(padded, padded);
    cv::mulSpectrums(padded, padded, padded, 0, true);
    cv::idft(padded, padded, cv::DFT_SCALE | cv::DFT_REAL_OUTPUT);
    return padded;
  };
  const cv::Mat1f means = correlate(picture) / no_less_than(correlate(cv::Mat1f(picture.size(), 1)),
                                                            0.1 * static_cast<double>(picture.total()));
  return means / means(0, 0);
}

float at_lag(const cv::Mat1f& lags, int x, int y) {
  return lags((y % lags.rows + lags.rows) % lags.rows, (x % lags.cols + lags.cols) % lags.cols);
}

/// The highest point within two pixels, between pixels.
Place peak_near(const cv::Mat1f& lags, Place guess) {
  cv::Point best(static_cast<int>(std::lround(guess.real())), static_cast<int>(std::lround(guess.imag())));
  for (int index = 0, x = best.x, y = best.y; index < 25; ++index) {
    const cv::Point near(x + index % 5 - 2, y + index / 5 - 2);
    if (at_lag(lags, near.x, near.y) > at_lag(lags, best.x, best.y)) best = near;
  }
  const auto vertex = [&](int dx, int dy) {
    const double before = at_lag(lags, best.x - dx, best.y - dy);
    const double after = at_lag(lags, best.x + dx, best.y + dy);
    return std::clamp((after - before) / (2 * (2 * at_lag(lags, best.x, best.y) - before - after) + 1e-9), -0.5, 0.5);
  };
  return {best.x + vertex(1, 0), best.y + vertex(0, 1)};
}

/// The shortest lag at which the field repeats both along and across.
std::optional<Place> shortest_step(const cv::Mat1f& lags, cv::Size size) {
  const int reach = 2 * std::min(size.width, size.height) / 3;
  const auto score = [&](int x, int y) { return std::min(at_lag(lags, x, y), at_lag(lags, -y, x)); };
  std::vector<std::pair<Place, float>> peaks;
  float best = 0;
  for (int x = 6; x < reach; ++x) {
    for (int y = -x; y <= x; ++y) {
      const float own = score(x, y);
      bool highest = own > 0.2F;
      for (int index = 0; highest && index < 49; ++index) highest = score(x + index % 7 - 3, y + index / 7 - 3) <= own;
      if (highest) best = std::max(best, peaks.emplace_back(Place(x, y), own).second);
    }
  }
  std::erase_if(peaks, [&](const auto& peak) { return peak.second < 0.7F * best; });
  if (peaks.empty()) return std::nullopt;
  return std::ranges::min(peaks, {}, [](const auto& peak) { return std::abs(peak.first); }).first;
}

/// The mean of the field around each point of the lattice through `origin`, two cells wide.
cv::Mat1f folded(const cv::Mat1f& even, Place origin, Place step) {
  const int half = static_cast<int>(1.3 * std::abs(step));
  cv::Mat1f sum(2 * half + 1, 2 * half + 1, 0.0F);
  cv::Mat1f count(sum.size(), 1e-6F);
  const int reach = std::min(12, static_cast<int>(std::max(even.cols, even.rows) / std::abs(step) / 2));
  for (int row = -reach; row <= reach; ++row) {
    for (int column = -reach; column <= reach; ++column) {
      const Place place = origin + step * Place(column, row);
      const cv::Rect window(static_cast<int>(std::lround(place.real())) - half,
                            static_cast<int>(std::lround(place.imag())) - half, sum.cols, sum.rows);
      const auto inside = window & cv::Rect({0, 0}, even.size());
      if (inside.empty()) continue;
      sum(inside - window.tl()) += even(inside);
      count(inside - window.tl()) += 1;
    }
  }
  return sum / count;
}

}  // namespace

cv::Mat1f evened(const cv::Mat1f& flat) {
  std::vector<float> levels(flat.rows);
  parallel_each(flat.rows, [&](int y) { levels[y] = sampled_quantile(flat[y], flat.cols, 0.8, 401); });
  const float dimmest = 0.03F * std::ranges::max(levels) + 1e-9F;
  cv::Mat1f even(flat.size());
  parallel_each(flat.rows, [&](int y) {
    // Over some rows, in case whole rows lie between lenslets.
    const int reach = flat.rows / 100 + 1;
    const float usual = quantile(
        std::vector(levels.begin() + std::max(0, y - reach), levels.begin() + std::min(flat.rows, y + reach + 1)), 0.5);
    const float gain = 1 / std::max({levels[y] > usual / 2 ? levels[y] : usual, dimmest});
    for (int x = 0; x < flat.cols; ++x) even(y, x) = flat(y, x) * gain < 1.5F ? flat(y, x) * gain : 1;
  });
  return even;
}

std::optional<Lattice> find_lattice(const cv::Mat1f& even) {
  const int bin = ceil_div(std::max(even.cols, even.rows), 1000);
  if (std::min(even.cols, even.rows) < 24 * bin) return std::nullopt;
  cv::Mat1f small;
  cv::resize(even({0, 0, even.cols / bin * bin, even.rows / bin * bin}), small, {even.cols / bin, even.rows / bin}, 0,
             0, cv::INTER_AREA);
  cv::Mat1f broad;
  cv::GaussianBlur(small, small, {}, 1);
  cv::GaussianBlur(small, broad, {}, 5);
  const auto lags = autocorrelation(small - broad);
  const auto first = shortest_step(lags, small.size());
  if (!first) return std::nullopt;
  Place step = peak_near(lags, *first);
  // A peak that lies many steps away tells the step so many times better.
  for (double count = 2; count * std::abs(step) < 0.55 * std::min(small.cols, small.rows); count *= 2)
    step = (peak_near(lags, step * count) + peak_near(lags, step * Place(0, count)) / Place(0, 1)) / (2 * count);
  step *= bin;

  const Place origin(even.cols / 2, even.rows / 2);  // NOLINT(bugprone-integer-division): a whole pixel
  const auto cell = folded(even, origin, step);
  const auto total = static_cast<std::ptrdiff_t>(cell.total());
  cv::Mat1f room;
  cv::distanceTransform(cell > (sampled_quantile(cell[0], total, 0.002) + sampled_quantile(cell[0], total, 0.6)) / 2,
                        room, cv::DIST_C, 3);
  const int half = cell.cols / 2;
  const int reach = static_cast<int>(0.75 * std::abs(step));
  double largest = 0;
  cv::Point at;
  cv::minMaxLoc(room({half - reach, half - reach, 2 * reach, 2 * reach}), nullptr, &largest, nullptr, &at);
  if (2 * largest > 1.1 * std::abs(step) + 2 || 2 * largest < std::max(12.0, 0.3 * std::abs(step))) return std::nullopt;
  return Lattice{step, origin + Place(at.x - reach, at.y - reach), 2 * static_cast<int>(largest) - 1};
}

}  // namespace spi
