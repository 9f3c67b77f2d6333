#include <hwy/targets.h>

#include <map>

#include "base/parallel.hpp"
#include "measure/scores.hpp"
#include "measure/similarity.hpp"
#include "numeric/interpolation.hpp"
#include "numeric/least_squares.hpp"
#include "numeric/linear_algebra.hpp"
#include "numeric/rows.hpp"
#include "support.hpp"

namespace spi::test {
namespace {

SPI_TEST(kernels_agree_with_eigen_at_every_size_and_vector_width) {
  for (const auto disabled : {std::int64_t{0}, std::int64_t{HWY_AVX2} - 1, 2 * std::int64_t{HWY_AVX2} - 1}) {
    hwy::DisableTargets(disabled);
    for (const int length : {1, 3, 16, 17, 63, 130, 1031}) {
      for (const int count : {1, 4, 5, 19}) {
        const Weights in = Weights::Random(count, length);
        const Weights weights = Weights::Random(count + 2, count);
        Weights out(count + 2, length);
        mix(weights, {in.data(), length}, {out.data(), length}, length);
        EXPECT_NEAR((out - weights.lazyProduct(in)).cwiseAbs().maxCoeff(), 0, 1e-5);
        Matrix moment = Matrix::Zero(count, count);
        add_moment({in.data(), length}, length, moment);
        EXPECT_NEAR((moment.cast<float>() - in.lazyProduct(in.transpose())).cwiseAbs().maxCoeff(), 0, 1e-3);
        bin_row(in.data(), count, 0.5F, out.data(), length);
        for (Index x = 0; x < length; ++x)
          EXPECT_NEAR(out.data()[x], Eigen::VectorXf::Map(in.data() + x * count, count).sum() / 2, 1e-5);
      }
    }
  }
}

SPI_TEST(leading_eigenvectors_are_right_for_repeated_and_far_apart_values) {
  for (const Index size : {1, 2, 3, 17, 90}) {
    const Matrix noise = Matrix::Random(size, size);
    const Matrix turn = eigen_decomposition(noise + noise.transpose()).vectors;
    const Vector steep = Vector::LinSpaced(size, 20, -5).array().exp();
    for (const Vector& values : {steep, Vector(steep.cwiseMax(1).cwiseMin(1e4)), Vector(1e-30 * steep),
                                 Vector(Vector::Ones(size)), Vector(Vector::Zero(size))}) {
      for (const Matrix& matrix :
           {Matrix(turn * values.asDiagonal() * turn.transpose()), Matrix(values.asDiagonal())}) {
        const LeadingEigenvectors leading(matrix);
        const Matrix vectors = leading.vectors(size);
        EXPECT_NEAR((leading.values() - values).norm(), 0, 1e-12 * values[0]);
        EXPECT_NEAR((matrix * vectors - vectors * values.asDiagonal()).norm(), 0, 1e-11 * values[0]);
        EXPECT_NEAR((vectors.transpose() * vectors - Matrix::Identity(size, size)).norm(), 0, 1e-11);
      }
    }
    const Cholesky factor(noise * noise.transpose() + Matrix::Identity(size, size));
    EXPECT_NEAR((factor.inverse_diagonal() - factor.inverse().diagonal()).norm(), 0, 1e-12);
  }
}

SPI_TEST(products_and_triangular_solves_agree_with_plain_sums_at_every_size) {
  for (const Index size : {1, 2, 3, 7, 8, 9, 17, 31, 45}) {
    for (const Index columns : {0, 1, 3, 4, 6}) {
      const Matrix left = Matrix::Random(size, size + 2);
      const Matrix right = Matrix::Random(size + 2, columns);
      EXPECT_NEAR((product(left, right) - left.lazyProduct(right)).norm(), 0, 1e-12);
      const Matrix positive = left.lazyProduct(left.transpose());
      const Matrix solution = right.topRows(size);
      const Matrix sums = positive.lazyProduct(solution);
      const Cholesky factor(positive);
      EXPECT_NEAR((factor.solve(sums) - solution).norm(), 0, 1e-6);
      EXPECT_NEAR(factor.whiten(sums).squaredNorm(), sums.cwiseProduct(solution).sum(), 1e-6);
    }
  }
}

SPI_TEST(a_matrix_that_is_not_definite_has_no_cholesky_factor) {
  for (const double corner : {-1.0, 0.0, std::nan(""), HUGE_VAL}) {
    Matrix matrix = Matrix::Identity(40, 40);
    matrix(39, 39) = corner;
    expect_in(error_from([&] { const Cholesky factor(matrix); }), "Cholesky");
    EXPECT(!Cholesky::if_definite(matrix));
  }
}

SPI_TEST(regression_has_its_closed_forms) {
  const Vector x = Vector::LinSpaced(9, -1, 3);
  const Vector line = 2 + 3 * x.array();
  EXPECT_NEAR((regress(powers_of(x, 2), line) - Eigen::Vector3d(2, 3, 0)).norm(), 0, 1e-12);
  EXPECT_NEAR((regress(x.replicate(1, 2), 4 * x) - Eigen::Vector2d(2, 2)).norm(), 0, 1e-12);
  const Vector weights = x.array() + 1;
  EXPECT_NEAR(regress(powers_of(x, 0), line, {weights, 5})(0), weights.dot(line) / (weights.sum() + 5), 1e-12);
  for (const auto& [samples, terms, columns] : {std::array{0, 2, 3}, {4, 0, 3}, {4, 2, 0}, {0, 0, 0}}) {
    const Matrix none = regress(Matrix::Ones(samples, terms), Matrix::Ones(samples, columns));
    EXPECT(none.rows() == terms && none.cols() == columns && none.isZero());
  }
}

SPI_TEST(least_squares_finds_a_curved_valleys_end_and_a_lines_covariance) {
  const auto valley =
      least_squares([](const Vector& at) { return Eigen::Vector2d(10 * (at[1] - at[0] * at[0]), 1 - at[0]); },
                    Eigen::Vector2d(-1.2, 1));
  EXPECT_NEAR((valley.values - Eigen::Vector2d(1, 1)).norm(), 0, 1e-6);
  // Its first step would land where the logarithm has no value.
  const auto logarithm =
      least_squares([](const Vector& at) -> Vector { return at.array().log() + 3; }, Vector::Constant(1, 2));
  EXPECT_NEAR(logarithm.values[0], std::exp(-3), 1e-6);
  const Vector x = Vector::LinSpaced(5, -2, 2);
  const auto line =
      least_squares([&](const Vector& at) -> Vector { return at[0] + at[1] * x.array() - 7; }, Vector::Zero(2));
  EXPECT_NEAR((line.covariance - Matrix(Eigen::Vector2d(1 / 5.0, 1 / 10.0).asDiagonal())).norm(), 0, 1e-6);
}

SPI_TEST(cubic_taps_reproduce_a_cubic_on_uneven_nodes) {
  const std::vector nodes{0.0, 1.1, 1.9, 3.4, 4.0, 5.5};
  const auto cubic = [](double x) { return 2 - x + 0.5 * x * x - 0.1 * x * x * x; };
  for (const double at : {0.0, 0.3, 1.9, 2.5, 5.4}) {
    double sum = 0;
    for (const auto& [node, weight] : cubic_taps(nodes, at)) sum += weight * cubic(nodes[node]);
    EXPECT_NEAR(sum, cubic(at), 1e-12);
  }
}

SPI_TEST(an_exception_leaves_a_parallel_loop) {
  expect_in(error_from([] {
              parallel_each(100, [](int index) {
                if (index == 57) throw Error(Fault::stream, "at ", index);
              });
            }),
            "at 57");
}

SPI_TEST(similarity_has_its_closed_forms) {
  const auto ramp = cube_of(20, 9, 1, 1, [](int, int x, int) { return 0.03 * x; });
  const auto raised = cube_of(20, 9, 1, 1, [](int, int x, int y) { return x == 0 && y == 0 ? NAN : 0.03 * x + 0.1; });
  Similarity similarity;
  similarity.add(ramp.cube().data, raised.cube().data, 9, 20, 1);
  EXPECT_NEAR(similarity.psnr(1), 20, 1e-4);
  EXPECT_NEAR(similarity.pcc(), 1, 1e-6);
  // An offset leaves only SSIM's luminance term. The window with the NaN is left out.
  double sum = 0;
  for (int center = 3; center < 17; ++center) {
    const double a = 0.03 * center;
    sum += (center == 3 ? 2 : 3) * (2 * a * (a + 0.1) + 1e-4) / (a * a + (a + 0.1) * (a + 0.1) + 1e-4);
  }
  EXPECT_NEAR(similarity.ssim(), sum / 41, 1e-5);
}

SPI_TEST(scores_wrap_angles_and_skip_what_was_not_measured) {
  const auto at_angle = [](double degrees) {
    return cube_of(8, 8, 3, 1, [=](int plane, int, int) {
      return std::array{1.0, 0.5 * std::cos(degrees * M_PI / 90), 0.5 * std::sin(degrees * M_PI / 90)}[plane];
    });
  };
  const auto scores = score(at_angle(179), at_angle(2), 1);
  const std::map<std::string, double> named(scores.begin(), scores.end());
  EXPECT_NEAR(named.at("RMSE_AoLP"), 3, 1e-3);
  EXPECT_NEAR(named.at("RMSE_DoLP"), 0, 1e-6);
  EXPECT(std::isnan(named.at("RMSE_S3")));
}

}  // namespace
}  // namespace spi::test
