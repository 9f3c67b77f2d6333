#pragma once

#include "numeric/matrix.hpp"

namespace spi {

struct Clustering {
  Matrix centers;  // one to a column
  Vector sizes;    // how many points each has
};

/// OpenCV's k-means, from k-means++ seeds, with a point in each row. The same points give the same clusters.
Clustering k_means(const Weights& points, int most_clusters, int rounds);

}  // namespace spi
