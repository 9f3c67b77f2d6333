#include "calibrate/line_finder.hpp"

#include <algorithm>
#include <cmath>

#include "numeric/least_squares.hpp"
#include "numeric/statistics.hpp"

namespace spi {
namespace {

/// A map from place to wavelength, as a polynomial over [−1, 1], and the peaks that it explains.
struct Guess {
  Eigen::Vector3d terms;
  std::vector<Identified> matches = {};
  double score = 0;
};

double scaled(double place, int length) { return 2 * place / length - 1; }

/// `tolerance` is a share of the sensor's length.
void score(Guess& guess, const std::vector<Sighting>& sightings, int length, double tolerance) {
  const auto nm_at = [&](double u) { return guess.terms[0] + (guess.terms[1] + guess.terms[2] * u) * u; };
  const double nm_per_place = 2 * std::abs(guess.terms[1]) / length;
  guess.matches.clear();
  guess.score = 0;
  for (std::size_t index = 0; index < sightings.size(); ++index) {
    const auto& [peaks, lines] = sightings[index];
    std::vector<bool> taken(lines.size());
    for (const auto& peak : peaks) {
      const double nm = nm_at(scaled(peak.place, length));
      const auto nearest =
          std::ranges::min_element(lines, {}, [&](const Line& line) { return std::abs(line.nm - nm); });
      const double miss = std::abs(nearest->nm - nm) / (nm_per_place * (tolerance * length + 0.2 * peak.width));
      if (miss >= 1 || taken[nearest - lines.begin()]) continue;
      taken[nearest - lines.begin()] = true;
      guess.matches.push_back({index, peak, *nearest});
      // A capture's highest peak is the likeliest to be one of its lines.
      guess.score += (1 - miss * miss) * (1 + 0.5 * peak.height / peaks.front().height);
    }
  }
}

void refit(Guess& guess, int length) {
  Vector places(guess.matches.size());
  Vector nm(places.size());
  for (Index index = 0; index < nm.size(); ++index) {
    places[index] = scaled(guess.matches[index].peak.place, length);
    nm[index] = guess.matches[index].line.nm;
  }
  const int degree = nm.size() > 3 ? 2 : 1;
  guess.terms.head(degree + 1) = regress(powers_of(places, degree), nm);
}

}  // namespace

std::vector<Peak> find_peaks(const Spectrum& spectrum) {
  constexpr std::size_t most_peaks = 24;
  const auto& places = spectrum.places;
  const auto& raw = spectrum.values;
  const auto count = raw.size();
  const double floor = quantile(std::vector(raw.begin(), raw.end()), 0.1);
  const Vector values = raw.array().isFinite().select(raw.array() - floor, 0);
  std::vector<double> bends;
  for (Index at = 1; at + 1 < count; ++at) bends.push_back(std::abs(2 * values[at] - values[at - 1] - values[at + 1]));
  const double least = std::max(0.02 * values.maxCoeff(), 8 * quantile(bends, 0.5));
  std::vector<Peak> peaks;
  for (Index at = 0; at < count; ++at) {
    const double height = values[at];
    if (!(height > least)) continue;
    // Where it has fallen to this share; NaN if it rises above the peak first, or the spectrum ends.
    const auto side = [&](Index step, double share) {
      for (Index next = at + step;
           next >= 0 && next < count && (step > 0 ? values[next] <= height : values[next] < height); next += step) {
        if (values[next] < share * height)
          return std::lerp(places[next], places[next - step],
                           (share * height - values[next]) / (values[next - step] - values[next]));
      }
      return std::nan("");
    };
    const double before = side(-1, 0.7);
    const double after = side(1, 0.7);
    if (std::isfinite(before + after)) peaks.push_back({(before + after) / 2, 1.394 * (after - before), height});
  }
  std::ranges::sort(peaks, std::greater(), &Peak::height);
  peaks.resize(std::min(peaks.size(), most_peaks));
  return peaks;
}

std::optional<std::vector<Identified>> identify(const std::vector<Sighting>& sightings, int length, int direction) {
  constexpr std::size_t most_anchors = 400;
  std::vector<std::pair<double, double>> anchors;  // a place, and a wavelength that it may have
  for (std::size_t rank = 0; rank < 6; ++rank) {
    for (const auto& [peaks, lines] : sightings) {
      for (const auto& line : lines) {
        if (rank < peaks.size() && anchors.size() < most_anchors)
          anchors.emplace_back(scaled(peaks[rank].place, length), line.nm);
      }
    }
  }
  std::vector<Guess> good;
  double best = 0;
  for (const auto& [first_place, first_nm] : anchors) {
    for (const auto& [second_place, second_nm] : anchors) {
      const double slope = (second_nm - first_nm) / (second_place - first_place);
      if (second_place - first_place < 0.1 || slope == 0 || slope * direction < 0) continue;
      Guess guess{{first_nm - slope * first_place, slope, 0}};
      for (const double tolerance : {0.04, 0.02, 0.02}) {
        if (guess.matches.size() > 2) refit(guess, length);
        score(guess, sightings, length, tolerance);
      }
      if (guess.score < best - 0.3 || std::abs(guess.terms[2]) > 0.25 * std::abs(guess.terms[1])) continue;
      best = std::max(best, guess.score);
      good.push_back(std::move(guess));
    }
  }
  if (good.empty()) return std::vector<Identified>();
  const auto& winner = *std::ranges::max_element(good, {}, &Guess::score);
  const bool rivaled = std::ranges::any_of(good, [&](const Guess& other) {
    return other.score > best - 0.3 && (other.terms - winner.terms).head(2).norm() > 0.1 * std::abs(winner.terms[1]);
  });
  return rivaled && winner.matches.size() > 2 ? std::nullopt : std::optional(winner.matches);
}

}  // namespace spi
