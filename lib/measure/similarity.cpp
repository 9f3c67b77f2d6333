#include "measure/similarity.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace spi {
namespace {

/// The sums that a window's SSIM needs.
struct Window {
  double count = 0, a = 0, b = 0, squares = 0, products = 0;

  static Window of(double one, double other) {
    return std::isfinite(one) && std::isfinite(other) ? Window{1, one, other, one * one + other * other, one * other}
                                                      : Window{};
  }

  void add(const Window& more, double sign) {
    count += sign * more.count;
    a += sign * more.a;
    b += sign * more.b;
    squares += sign * more.squares;
    products += sign * more.products;
  }

  double ssim(double peak) const {
    const double mean_squares = (a * a + b * b) / (count * count);
    const double mean_product = a * b / (count * count);
    const double unbiased = count / std::max(count - 1, 1.0);
    const double dim = 1e-4 * peak * peak;
    const double flat = 9e-4 * peak * peak;
    return (2 * mean_product + dim) * (2 * unbiased * (products / count - mean_product) + flat) /
           ((mean_squares + dim) * (unbiased * (squares / count - mean_squares) + flat));
  }
};

}  // namespace

void Similarity::add(const float* one, const float* other, int height, int width, double peak) {
  const int tall = std::min(7, height);
  const int wide = std::min(7, width);
  std::vector<Window> columns(width);
  for (std::ptrdiff_t y = 0; y < height; ++y) {
    Window window;
    for (std::ptrdiff_t x = 0; x < width; ++x) {
      const auto at = y * width + x;
      const auto pixel = Window::of(one[at], other[at]);
      *this += {pixel.count,
                pixel.a,
                pixel.b,
                pixel.a * pixel.a,
                pixel.b * pixel.b,
                pixel.products,
                (pixel.a - pixel.b) * (pixel.a - pixel.b)};
      columns[x].add(pixel, 1);
      if (y >= tall) columns[x].add(Window::of(one[(y - tall) * width + x], other[(y - tall) * width + x]), -1);
      window.add(columns[x], 1);
      if (x >= wide) window.add(columns[x - wide], -1);
      if (y + 1 < tall || x + 1 < wide || window.count < tall * wide) continue;
      windows += 1;
      structure += window.ssim(peak);
    }
  }
}

Similarity& Similarity::operator+=(const Similarity& more) {
  for (const auto sum : {&Similarity::count, &Similarity::first, &Similarity::second, &Similarity::first_squares,
                         &Similarity::second_squares, &Similarity::products, &Similarity::squared_error,
                         &Similarity::windows, &Similarity::structure}) {
    this->*sum += more.*sum;
  }
  return *this;
}

double Similarity::psnr(double peak) const { return 10 * std::log10(peak * peak / mse()); }

double Similarity::pcc() const {
  return (count * products - first * second) /
         std::sqrt((count * first_squares - first * first) * (count * second_squares - second * second));
}

}  // namespace spi
