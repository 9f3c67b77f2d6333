#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace spi {

/// The paper's Eq. 15: the means of SSIM and of PSNR over the last `interval` iterations have stopped moving.
class PaperRule {
 public:
  PaperRule(int interval, double ssim_change, double psnr_change)
      : interval_(interval), ssim_change_(ssim_change), psnr_change_(psnr_change) {}

  bool met(double ssim, double psnr) {
    ssim_.push_back(ssim);
    psnr_.push_back(psnr);
    return std::ssize(ssim_) > 2 * interval_ && change_in(ssim_) <= ssim_change_ && change_in(psnr_) <= psnr_change_;
  }

 private:
  /// The two means share the iteration between them.
  double change_in(const std::vector<double>& history) const {
    const auto middle = history.end() - interval_ - 1;
    return std::abs(std::accumulate(middle, history.end(), 0.0) -
                    std::accumulate(middle - interval_, middle + 1, 0.0)) /
           static_cast<double>(interval_ + 1);
  }

  std::ptrdiff_t interval_;
  double ssim_change_;
  double psnr_change_;
  std::vector<double> ssim_;
  std::vector<double> psnr_;
};

/// The loss on held-out data has stopped falling: the last checks won only a small share of all that was won.
class HoldoutRule {
 public:
  explicit HoldoutRule(double start) : best_{start} {}

  bool met(double loss) {
    constexpr int patience = 4;
    constexpr double small_share = 0.01;
    best_.push_back(std::min(loss, best_.back()));
    return std::ssize(best_) > patience &&
           best_[best_.size() - 1 - patience] - best_.back() <= small_share * (best_.front() - best_.back());
  }

 private:
  std::vector<double> best_;
};

}  // namespace spi
