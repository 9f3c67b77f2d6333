#include <complex>
#include <numeric>
#include <opencv2/imgproc.hpp>

#include "base/parallel.hpp"
#include "base/text_table.hpp"
#include "calibrate/calibration.hpp"
#include "cube/matrix_of.hpp"
#include "instrument/editing.hpp"
#include "numeric/least_squares.hpp"
#include "numeric/linear_algebra.hpp"
#include "numeric/statistics.hpp"
#include "optics/state.hpp"
#include "polarimeter/demosaic.hpp"
#include "polarimeter/pixel_model.hpp"

namespace spi {
namespace {

using Values = Eigen::Map<Eigen::ArrayXf>;

Values values_of(const Cube& cube, int plane) { return {cube.plane(plane), cube.area()}; }

/// A sample of the finite values at one site of a cell.
std::vector<double> at_site(CubeView plane, int site, int period) {
  std::vector<double> values;
  const int step = period * ceil_div(std::max(plane.width, plane.height), 200 * period);
  for (int y = site / period; y < plane.height; y += step) {
    for (int x = site % period; x < plane.width; x += step) {
      if (std::isfinite(plane.row(0, y)[x])) values.push_back(plane.row(0, y)[x]);
    }
  }
  return values;
}

double mean_at(CubeView plane, int site, int period) {
  const auto values = at_site(plane, site, period);
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

/// 1, S1 and S2 of each capture.
Matrix states_of(const std::vector<Labeled>& captures) {
  Matrix states(captures.size(), 3);
  for (Index index = 0; index < states.rows(); ++index) {
    const auto& [label, location] = captures[index];
    const Eigen::Vector4d state = about_file(location, [&, &text = label] { return parse_state(text); });
    if (state[3] != 0)
      throw Error(Fault::settings, location, ": a mosaic sees no circular polarization. Leave this capture out.");
    states.row(index) = state.head(3);
  }
  const auto strengths = eigen_decomposition(states.transpose() * states).values;
  if (states.rows() < 4 || strengths[2] < 0.05 * strengths[0]) {
    throw Error(
        Fault::reading,
        "These angles cannot tell each pixel's gain, angle and extinction, and check them. Capture an evenly lit "
        "polarizer at four or more angles spread over 180 degrees, such as every 30.");
  }
  return states;
}

/// Each capture's brightness: the lamp may drift, or be a little polarized itself. Where the four channels cannot tell
/// that from a flaw that they share, the lamp is blamed.
Vector exposures_of(const Matrix& states, const Matrix& channels) {
  const auto count = states.rows();
  const Vector guess = channels.rowwise().mean() / channels.mean();
  const auto solution = least_squares(
      [&](const Vector& logs) {
        const Matrix even =
            (guess.array() * logs.array().exp()).inverse().matrix().asDiagonal() * channels / channels.mean();
        Vector residuals(5 * count);
        residuals << (even - states * regress(states, even)).reshaped() / 1e-3, logs / 0.01;
        residuals.head(4 * count) *= std::exp(logs.mean());
        return residuals;
      },
      Vector::Zero(count));
  return guess.array() * solution.values.array().exp();
}

MosaicPattern layout_of(const Matrix& analyzers, const std::string& color) {
  std::vector<long> angles;
  std::vector<long> exact;
  for (int site = 0; site < 4; ++site) {
    if (!(analyzers.col(site).tail(2).norm() > 0.3 * analyzers(0, site))) {
      throw Error(
          Fault::reading,
          "The pixels hardly change as the polarizer turns. Check that the frames are a polarization camera's raw "
          "mosaic, and that the polarizer is the last thing before the lens.");
    }
    const double angle = std::atan2(analyzers(2, site), analyzers(1, site)) / radians(2);
    exact.push_back((std::lround(angle) + 180) % 180);
    angles.push_back(std::abs(angle - 45 * std::round(angle / 45)) < 12 ? (45 * std::lround(angle / 45) + 180) % 180
                                                                        : -1);
  }
  if (!std::ranges::is_permutation(angles, std::array{0, 45, 90, 135})) {
    throw Error(Fault::reading, "The four pixels of a cell come out at ", join(exact, ", "),
                " degrees, not near 0, 45, 90 and 135. Check the "
                "labels: 0 is horizontal in the picture, and they are the polarizer's angles in degrees.");
  }
  return MosaicPattern::parse(join(angles, ","), color);
}

/// Keeps as much of each pixel's difference from its like neighbours as stands above the noise.
void shrink(const Cube& planes, int plane, int period, double noise_variance) {
  const auto usual = local_means(planes.slice(plane, 1), period);
  auto values = values_of(planes, plane);
  values -= values_of(usual, 0);
  const Eigen::ArrayXf sizes = values(Eigen::seq(0, values.size() - 1, (values.size() / 20011) | 1)).abs();
  const double variance = square(sampled_quantile(sizes.data(), sizes.size(), 0.683));
  values = values_of(usual, 0) + values * static_cast<float>(std::max(0.0, 1 - noise_variance / (variance + 1e-30)));
}

/// Whether a sum of frames shows a colour sensor's cells.
bool shows_color(CubeView sum) {
  Format format;
  format.width = sum.width;
  format.height = sum.height;
  format.pixels = Pixels::gray16_le;
  const StoredFrame frame(format);
  matrix_of(sum).convertTo(cv::Mat(sum.height, sum.width, CV_16U, frame.planes[0], frame.strides[0]), CV_16U, 30000);
  return looks_like_color(frame);
}

struct PixelFit {
  PixelModel model;
  double residual;  // RMS, as a share of the mean reading
  std::int64_t dead;

  PixelFit(const Cube& frames, const Matrix& states, const MosaicPattern& pattern)
      : model{Cube(3, frames.height, frames.width)} {
    const Matrix solver = regress(states, Matrix::Identity(states.rows(), states.rows()));
    const Weights weights = solver.cast<float>();
    const Weights missing = (Matrix::Identity(states.rows(), states.rows()) - states * solver).cast<float>();
    const Cube misses(1, frames.height, frames.width);
    auto& planes = model.planes;
    parallel_each(frames.height, [&](int y) {
      Weights missed(frames.count, frames.width);
      mix(weights, {frames.row(0, y), frames.area()}, {planes.row(0, y), planes.area()}, frames.width);
      mix(missing, {frames.row(0, y), frames.area()}, {missed.data(), frames.width}, frames.width);
      Eigen::RowVectorXf::Map(misses.row(0, y), frames.width) = missed.colwise().squaredNorm();
    });
    auto gain = values_of(planes, 0);
    values_of(misses, 0) /= gain.square();
    for (const int plane : {1, 2}) values_of(planes, plane) /= gain;
    const int period = pattern.period();
    gain /= values_of(illumination(pattern), 0);
    const auto strength = (values_of(planes, 1).square() + values_of(planes, 2).square()).sqrt();
    const Eigen::ArrayXf sound = (gain > 0.5F && gain < 1.5F &&
                                  strength > 0.5F * sampled_quantile(Eigen::ArrayXf(strength).data(), gain.size(), 0.5))
                                     .select(Eigen::ArrayXf::Zero(gain.size()), NAN);
    dead = sound.isNaN().count();
    const auto known = values_of(misses, 0) + sound;
    const double variance = known.isFinite().select(known, 0).cast<double>().sum() /
                            static_cast<double>((gain.size() - dead) * (states.rows() - 3));
    residual = std::sqrt(variance);
    for (int plane = 0; plane < 3; ++plane) {
      values_of(planes, plane) += sound;
      shrink(planes, plane, period, variance * solver.row(plane).squaredNorm());
    }
    parallel_each(frames.height, [&](int y) {
      for (int x = 0; x < frames.width; ++x) {
        const std::complex analyzer(planes.row(1, y)[x], planes.row(2, y)[x]);
        const auto ideal = ideal_analyzer(pattern.angle_at(x, y));
        planes.row(PixelModel::angle_deg, y)[x] = static_cast<float>(
            pattern.angle_at(x, y) + std::arg(analyzer * std::complex(ideal[0], -ideal[1])) / radians(2));
        planes.row(PixelModel::diattenuation, y)[x] = std::sqrt(std::norm(analyzer));
      }
    });
  }

 private:
  /// The light on each pixel: the mean over its cell's four angles, and over some dozens of pixels. Shading on that
  /// scale may be the lamp's, so it is left to the white reference.
  Cube illumination(const MosaicPattern& pattern) const {
    const auto means = local_means(model.planes.slice(0, 1), pattern.period());
    Cube light(1, means.height, means.width);
    parallel_each(means.height, [&](int y) {
      for (int x = 0; x < means.width; ++x) {
        float sum = 0;
        for (int site = 0; site < 4; ++site) {
          const auto [column, row] = pattern.in_cell(x, y, site, means.width, means.height);
          sum += means.row(0, row)[column];
        }
        light.row(0, y)[x] = sum / 4;
      }
    });
    return light;
  }
};

Calibration describe(const Instrument& instrument, const MosaicPattern& pattern, const PixelFit& fit) {
  const auto& planes = fit.model.planes;
  TextTable table{{{"Pixel", "Gain", "Angle, degrees", "Diattenuation", "Extinction"}}};
  Plot angles{"Pixels by angle error", "°"};
  for (int site = 0; site < 4; ++site) {
    auto& row = table.rows.emplace_back(1, cat(pattern.angles[site]));
    for (int plane = 0; plane < 3; ++plane) {
      const auto values = at_site(planes.slice(plane, 1), site, 2);
      row.push_back(cat(TextTable::fixed(quantile(values, 0.5), 3), " +- ",
                        TextTable::fixed((quantile(values, 0.841) - quantile(values, 0.159)) / 2, 3)));
    }
    const double strength = mean_at(planes.slice(PixelModel::diattenuation, 1), site, 2);
    row.push_back(strength < 0.999 ? cat(std::lround((1 + strength) / (1 - strength)), ":1") : "over 2000:1");
    Curve counts{cat(pattern.angles[site]), listed(Vector::LinSpaced(51, -5, 5).eval()), std::vector<double>(51), site};
    for (const double angle : at_site(planes.slice(PixelModel::angle_deg, 1), site, 2))
      counts.y[std::clamp(std::lround(5 * (angle - pattern.angles[site] + 5)), 0L, 50L)] += 1;
    angles.curves.push_back(counts);
  }
  const auto photo = [&](const char* title, int plane) {
    cv::Mat1f first;  // one pixel of each cell
    cv::resize(matrix_of(planes, plane)({0, 0, planes.width / 2 * 2, planes.height / 2 * 2}), first,
               {planes.width / 2, planes.height / 2}, 0, 0, cv::INTER_NEAREST);
    return Photo{cat(title, " of the ", pattern.angles[0], "° pixels"), first};
  };
  const bool mirrored = pattern.angles == std::array{90, 135, 45, 0};
  return {instrument,
          cat("Pattern ", pattern.pattern_text(), ", ", pattern.color_text(), ".\n",
              mirrored ? "That is the mirror image of Sony's. Unless the picture is flipped, the angles were counted "
                         "clockwise: they must run "
                         "counter-clockwise as the camera sees them, or every AoLP will be mirrored.\n"
                       : "",
              "\n", table.aligned(), "\n", fit.dead, " pixels are dead.\nResidual: ",
              TextTable::fixed(100 * fit.residual, 2), "% RMS of a pixel's mean reading.\n"),
          {{photo("Gain", PixelModel::gain), photo("Angle", PixelModel::angle_deg),
            photo("Diattenuation", PixelModel::diattenuation), angles}}};
}

}  // namespace

Calibration calibrate_mosaic(Bench& bench, const std::vector<Labeled>& captures, const std::string& stated_color) {
  const Matrix states = states_of(captures);
  Cube frames;
  Matrix channels(captures.size(), 4);
  auto color = stated_color;
  for (int index = 0; index < states.rows(); ++index) {
    const auto capture = bench.read_frames(captures[index].location);
    if (std::min(capture.mean.width, capture.mean.height) < 16)
      throw Error(Fault::reading, captures[index].location, " is under 16 pixels a side. Capture whole frames.");
    if (index == 0) frames.reshape(static_cast<int>(captures.size()), capture.mean.height, capture.mean.width);
    if (color.empty() && capture.format.color != "mono") color = capture.format.color;
    values_of(frames, index) = values_of(capture.mean, 0);
    for (int site = 0; site < 4; ++site) channels(index, site) = mean_at(capture.mean, site, 2);
    if (!(channels.row(index).mean() > 0.005))
      throw Error(Fault::reading, captures[index].location, " is all but black. Expose it for longer.");
  }
  if (color.empty() && bench.instrument.mosaic && bench.instrument.mosaic->colors)
    color = bench.instrument.mosaic->color_text();
  if (color.empty() && shows_color(frames.slice(0, 1))) {
    throw Error(Fault::settings,
                "These frames show a color sensor's cells, and white light cannot tell red from blue. Give --color, "
                "which is rggb for Sony's.");
  }
  const Vector exposures = exposures_of(states, channels);
  for (int index = 0; index < frames.count; ++index) values_of(frames, index) /= static_cast<float>(exposures[index]);
  const Matrix even = exposures.cwiseInverse().asDiagonal() * channels;
  const Matrix analyzers = regress(states, even);
  const auto pattern = layout_of(analyzers, color);
  const auto fit = std::make_shared<const PixelFit>(frames, states, pattern);
  auto result = describe(bench.instrument, pattern, *fit);
  if (const double miss = (even - states * analyzers).norm() / even.norm(); miss > 0.02) {
    result.objection = cat("The channels' means miss a cosine by ", TextTable::fixed(100 * miss, 1),
                           "%. Check each capture's angle, and that the camera's gamma is off.");
  } else if (20 * fit->dead > frames.area() || !(fit->residual < 0.1)) {
    result.objection =
        "Much of the frame is dark, noisy or changing. Fill the field with an even, still, defocused light, and "
        "average more frames at each angle.";
  }
  result.write_companion = [fit, pattern, instrument = bench.instrument](const Path& output, bool overwrite) {
    const auto name = output.stem().string() + "-pixels.tif";
    fit->model.write(output.parent_path() / name, overwrite);
    auto calibrated = instrument;
    calibrated.mosaic = pattern;
    calibrated.pixel_file = {name, checksum_of(output.parent_path() / name)};
    return text_of(calibrated);
  };
  return result;
}

}  // namespace spi
