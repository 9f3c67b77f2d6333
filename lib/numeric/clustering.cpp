#include "numeric/clustering.hpp"

#include <algorithm>
#include <opencv2/core.hpp>
#include <utility>

namespace spi {

Clustering k_means(const Weights& points, int most_clusters, int rounds) {
  const int count = static_cast<int>(points.rows());
  const int dimensions = static_cast<int>(points.cols());
  const int clusters = std::min(most_clusters, count);
  if (count == 1) return {points.transpose().cast<double>(), Vector::Ones(1)};  // OpenCV would misread a single row
  const cv::Mat1f data(count, dimensions, const_cast<float*>(points.data()));
  cv::Mat1i labels;
  cv::Mat centers;
  // It draws from the thread's generator, which other code shares.
  const auto shared_generator = std::exchange(cv::theRNG(), cv::RNG(1));
  cv::kmeans(data, clusters, labels, {cv::TermCriteria::COUNT, rounds, 0}, 1, cv::KMEANS_PP_CENTERS, centers);
  cv::theRNG() = shared_generator;

  // OpenCV's centers are sums of floats, whose rounding would show in a large cluster of bright pixels.
  Clustering found{Matrix::Zero(dimensions, clusters), Vector::Zero(clusters)};
  for (int point = 0; point < count; ++point) {
    found.centers.col(labels(point)) += points.row(point).cast<double>();
    found.sizes[labels(point)] += 1;
  }
  found.centers *= found.sizes.cwiseInverse().asDiagonal();
  return found;
}

}  // namespace spi
