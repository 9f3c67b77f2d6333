#include <opencv2/imgproc.hpp>

#include "base/text_table.hpp"
#include "calibrate/calibration.hpp"
#include "calibrate/registration.hpp"
#include "cube/matrix_of.hpp"
#include "instrument/editing.hpp"
#include "numeric/statistics.hpp"
#include "spectrometer/lenslet_camera.hpp"

namespace spi {
namespace {

constexpr double wanted_px = 0.1;

Place middle_of(int side) { return Place(side - 1, side - 1) / 2.0; }

/// The lattice's columns and rows that hold lenslets. A dark site inside would be read as a lenslet, so the grid is
/// trimmed until it has none.
cv::Rect lit_sites(const cv::Mat1f& even, const Lattice& lattice) {
  constexpr int reach = 64;
  cv::Mat1b lit(2 * reach + 1, 2 * reach + 1, std::uint8_t{0});
  cv::Mat1b dark = lit.clone();
  const int side = lattice.side - 4;
  for (int row = 0; row < lit.rows; ++row) {
    for (int column = 0; column < lit.cols; ++column) {
      const Place corner = lattice.center + lattice.step * Place(column - reach, row - reach) - middle_of(side);
      const auto box = cv::Rect(static_cast<int>(corner.real()), static_cast<int>(corner.imag()), side, side) &
                       cv::Rect({0, 0}, even.size());
      if (std::min(box.width, box.height) >= 3) (cv::mean(even(box))[0] > 0.3 ? lit : dark)(row, column) = 1;
    }
  }
  auto grid = cv::boundingRect(lit);
  while (!grid.empty() && cv::countNonZero(dark(grid)) > 0) {
    const std::array trimmed{grid + cv::Point(1, 0) - cv::Size(1, 0), grid - cv::Size(1, 0),
                             grid + cv::Point(0, 1) - cv::Size(0, 1), grid - cv::Size(0, 1)};
    grid = std::ranges::min(trimmed, {},
                            [&](const cv::Rect& box) { return box.empty() ? 0 : cv::countNonZero(dark(box)); });
  }
  return grid - cv::Point(reach, reach);
}

/// The scene without the flat field's shading, and without lone wrong pixels.
cv::Mat1f flattened(const cv::Mat1f& texture, const cv::Mat1f& flat) {
  const float dimmest = 0.02F * sampled_quantile(flat[0], static_cast<std::ptrdiff_t>(flat.total()), 0.9);
  cv::Mat1f ratio = texture / no_less_than(flat, dimmest);
  cv::patchNaNs(ratio, 0);
  cv::Mat1f usual;
  cv::medianBlur(ratio, usual, 3);
  usual.copyTo(ratio, cv::abs(ratio - usual) >
                          0.5 * sampled_quantile(usual[0], static_cast<std::ptrdiff_t>(usual.total()), 0.9));
  return ratio;
}

/// Where the light falls to half on each side of the sub-images' mean, relative to these centres: left and top, then
/// right and bottom.
std::array<Place, 2> lit_window(const cv::Mat1f& even, const std::vector<Place>& centers, int side, int margin) {
  const int size = side + 2 * margin;
  cv::Mat1f sum(size, size, 0.0F);
  cv::Mat1f count(size, size, 1e-6F);
  for (const auto center : centers) {
    const auto part = cut_out(even, center - middle_of(size), size);
    cv::add(sum, part, sum, finite_in(part));
    cv::add(count, 1, count, finite_in(part));
  }
  // Each line outward through the edge, and of those the ones that end soonest: a neighbour may hide an edge, and a
  // round lenslet's lie further out in the middle.
  const auto edge = [&](const cv::Mat1f& outward) {
    std::vector<double> found;
    for (int y = margin + 2; y < size - margin - 2; ++y) {
      const int start = size - 2 * margin;
      const float half = outward(y, start) / 2;
      int x = start;
      while (x + 1 < size && outward(y, x + 1) > half) ++x;
      if (x + 1 < size && outward(y, std::min(x + 2, size - 1)) < half / 2)
        found.push_back(x + (outward(y, x) - half) / (outward(y, x) - outward(y, x + 1)) - (size - 1) / 2.0);
    }
    return found.empty() ? side / 2.0 : quantile(found, 0.3);
  };
  const cv::Mat1f mean = sum / count;
  cv::Mat1f turned;
  cv::flip(mean, turned, -1);
  return {-Place(edge(turned), edge(turned.t())), Place(edge(mean), edge(mean.t()))};
}

/// The square grid nearest to the centres that were found, and each one's offset from it.
Lenslets fit_grid(const std::vector<Registered>& squares, Place to_center, cv::Size grid, int side) {
  const auto site = [&](int index) {
    const int row = index / grid.width;
    return Place(index % grid.width - (grid.width - 1) / 2.0, row - (grid.height - 1) / 2.0);
  };
  double count = 0;
  Place mean_site;
  Place mean_place;
  Place product;
  double spread = 0;
  for (int index = 0; index < grid.area(); ++index) {
    if (!squares[index].found) continue;
    count += 1;
    mean_site += site(index);
    mean_place += squares[index].corner;
    product += squares[index].corner * std::conj(site(index));
    spread += std::norm(site(index));
  }
  const Place step = (product - mean_place * std::conj(mean_site) / count) / (spread - std::norm(mean_site) / count);
  const Place origin = (mean_place - step * mean_site) / count;
  Lenslets lenslets{grid.height,
                    grid.width,
                    std::abs(step),
                    std::arg(step) / radians(1),
                    std::min(side, static_cast<int>(std::ceil(std::abs(step)))),
                    std::array{(origin + to_center).real(), (origin + to_center).imag()}};
  for (int index = 0; index < grid.area(); ++index) {
    const Place offset = squares[index].found ? squares[index].corner - origin - step * site(index) : 0;
    lenslets.offsets_px.push_back({offset.real(), offset.imag()});
  }
  return lenslets;
}

/// A lenslet that lies partly off the sensor may show too little to be matched rightly. If its halves disagree, or it
/// lies far further off the grid than the others, the grid is the better guess.
void drop_strays(std::vector<Registered>& squares, cv::Size grid, const cv::Rect2d& whole_corners) {
  if (std::ranges::count(squares, true, &Registered::found) < 4) return;
  std::vector<double> distances;
  for (const auto& [x, y] : fit_grid(squares, 0, grid, 1).offsets_px) distances.push_back(std::hypot(x, y));
  const double usual = quantile(distances, 0.8);
  for (std::size_t index = 0; index < squares.size(); ++index) {
    auto& [corner, found, disagreement] = squares[index];
    const bool doubtful = distances[index] > 2.5 * usual + 0.3 || disagreement > 2 * wanted_px;
    found = found && (!doubtful || whole_corners.contains(cv::Point2d(corner.real(), corner.imag())));
  }
}

/// Where the edges are sharp, a shift of a hundredth of a pixel can put a dark line into a sub-image. So the grid takes
/// the middle of the small shifts that keep them lit best.
void keep_lit(Lenslets& lenslets, const cv::Mat1f& even) {
  const auto corners = corners_of(lenslets, {even.cols, even.rows});
  const int side = lenslets.subimage_px;
  const Vector shifts = Vector::LinSpaced(61, -0.3, 0.3);
  for (int axis = 0; axis < 2; ++axis) {
    const Vector darkness = shifts.unaryExpr([&](double shift) {
      double sum = 0;
      for (const auto& corner : corners) {
        const int along = static_cast<int>(corner[1 - axis]) + 2;
        for (const int line : {0, side - 1}) {
          const int at = static_cast<int>(std::ceil(corner[axis] + shift)) + line;
          const auto box = (axis == 0 ? cv::Rect(at, along, 1, side - 3) : cv::Rect(along, at, side - 3, 1)) &
                           cv::Rect({0, 0}, even.size());
          sum += box.area() > side / 4 && cv::mean(even(box))[0] < 0.35 ? 1 : 0;
        }
      }
      return sum;
    });
    const Vector best = (darkness.array() == darkness.minCoeff()).cast<double>();
    (*lenslets.center_px)[axis] += best.dot(shifts) / best.sum();
  }
}

Figure figure_of(const Lenslets& lenslets, const cv::Mat1f& flat, const cv::Mat1f& scene,
                 const std::vector<Registered>& squares) {
  const int side = lenslets.subimage_px;
  Photo grid{"The flat field, with the sub-images found", flat.clone()};
  cv::Mat1f sum(side, side, 0.0F);
  cv::Mat1f count(side, side, 0.0F);
  Plot offsets{"Offsets from the grid, px", "", {{"x", {}, {}, 0, true}, {"y", {}, {}, 1, true}}};
  Plot halves{"Disagreement of each lenslet's halves, px", "", {{"", {}, {}, 2, true}}};
  for (const auto& [x, y] : corners_of(lenslets, {flat.cols, flat.rows})) {
    const auto index = grid.boxes.size();
    grid.boxes.push_back({static_cast<int>(std::ceil(x)), static_cast<int>(std::ceil(y)), side, side});
    if (!squares[index].found) continue;
    const auto part = cut_out(scene, {x, y}, side);
    cv::add(sum, part, sum, finite_in(part));
    cv::add(count, 1, count, finite_in(part));
    for (const auto& [curve, value] : {std::pair(&offsets.curves[0], lenslets.offsets_px[index][0]),
                                       {&offsets.curves[1], lenslets.offsets_px[index][1]},
                                       {&halves.curves[0], squares[index].disagreement}}) {
      curve->x.push_back(static_cast<double>(index));
      curve->y.push_back(value);
    }
  }
  return {{grid, Photo{"The mean of all sub-images: it should be sharp", sum / count}, offsets, halves}};
}

}  // namespace

Calibration calibrate_lenslets(Bench& bench, const std::string& flat_location, const std::string& texture_location) {
  const auto flat_capture = bench.read_frames(flat_location);
  const auto texture = bench.read_frames(texture_location);
  const auto flat = matrix_of(flat_capture.mean);
  const auto even = evened(flat);
  const auto lattice = find_lattice(even);
  const auto grid = lattice ? lit_sites(even, *lattice) : cv::Rect();
  if (grid.area() < 4 || std::max(grid.width, grid.height) > 64) {
    throw Error(
        Fault::reading, flat_location,
        " shows no square grid of 2x2 to 64x64 sub-images with dark gaps between them. Capture an evenly lit white "
        "board that fills the field, with the field stop closed far enough that the sub-images do not touch.");
  }
  const int reach = 2 + lattice->side / 50;
  const int compared = std::min(lattice->side - reach, 400);
  std::vector<Place> corners;
  for (int row = grid.y; row < grid.br().y; ++row) {
    for (int column = grid.x; column < grid.br().x; ++column)
      corners.push_back(lattice->center + lattice->step * Place(column, row) - middle_of(compared));
  }
  const auto scene = flattened(matrix_of(texture.mean), flat);
  auto squares = register_squares(scene, corners, compared, reach);
  align_finely(scene, squares, compared);

  drop_strays(squares, grid.size(), cv::Rect2d(0, 0, flat.cols - compared, flat.rows - compared));

  std::vector<Place> centers;
  std::vector<double> disagreements;
  int missed = 0;  // of those that lie mostly on the sensor
  for (const auto& square : squares) {
    const Place center = square.corner + middle_of(compared);
    if (square.found) {
      centers.push_back(center);
      disagreements.push_back(square.disagreement);
    }
    missed +=
        !square.found && cv::Rect2d(0, 0, flat.cols, flat.rows).contains(cv::Point2d(center.real(), center.imag())) ? 1
                                                                                                                    : 0;
  }
  const char* advice =
      " Capture a flat, sharp target with fine gray detail in all directions, such as printed noise or small print, at "
      "the "
      "distance at which you will work.";
  if (centers.size() < 4 || 10 * missed > std::ssize(centers))
    throw Error(Fault::reading, texture_location, " has too little texture: ", missed,
                " lenslets could not be matched.", advice);

  const auto [first, last] = lit_window(even, centers, lattice->side, reach + 2);
  const auto stated = bench.instrument.lenslets.value_or(Lenslets()).subimage_px;
  const auto lit = static_cast<int>(std::lround(std::min((last - first).real(), (last - first).imag())));
  // A sub-image starts at the first whole pixel past its corner, which is half a pixel on, on average.
  auto lenslets = fit_grid(squares, middle_of(compared) + (first + last) / 2.0 - Place(0.5, 0.5), grid.size(), lit);
  keep_lit(lenslets, even);
  lenslets.subimage_px = stated > 0 && stated <= lenslets.subimage_px ? stated : lenslets.subimage_px - 2;
  const double residual =
      Vector::Map(disagreements.data(), std::ssize(disagreements)).norm() / std::sqrt(disagreements.size());
  double largest = 0;
  for (const auto& [x, y] : lenslets.offsets_px) largest = std::max(largest, std::hypot(x, y));
  Calibration result{
      with_lenslets(bench.instrument, lenslets),
      cat(lenslets.rows, " rows of ", lenslets.columns, " lenslets, ", TextTable::fixed(lenslets.pitch_px, 3),
          " px apart and tilted by ", TextTable::fixed(lenslets.tilt_deg, 3), " degrees, with sub-images of ",
          lenslets.subimage_px, " px.\n", centers.size(), " were measured, and lie up to ",
          TextTable::fixed(largest, 2), " px off the grid; ", squares.size() - centers.size(),
          " show too little, and are taken to lie on it.\nResidual: ", TextTable::fixed(residual, 3),
          " px RMS, from the disagreement of each sub-image's two halves.\n"),
      figure_of(lenslets, flat, scene, squares)};
  if (residual > wanted_px) {
    result.objection =
        cat("The halves of the sub-images disagree by ", TextTable::fixed(residual, 2), " px: ", texture_location,
            " is too noisy or not flat, or the sub-images differ in scale.", advice);
  }
  complete_bands(result);
  return result;
}

}  // namespace spi
