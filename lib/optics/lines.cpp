#include "optics/lines.hpp"

#include "base/text.hpp"
#include "optics/material.hpp"

namespace spi {

std::vector<Line> parse_lines(std::string_view text) {
  constexpr std::size_t most_lines = 100;
  std::vector<Line> lines;
  const auto refusal = [&] {
    return Error(Fault::settings, '"', text, "\" must list 1 to ", most_lines, " wavelengths from ", shortest_nm,
                 " to ", longest_nm,
                 " nm, such as 450,532. Write a band-pass 10 nm wide as 550/10, and a mercury lamp as hg.");
  };
  for (auto word : split(lower(text), ",;+")) {
    if (word == "hg") {
      for (const double nm : {365.02, 404.66, 435.83, 546.07, 576.96, 579.07}) lines.push_back({nm});
      continue;
    }
    if (word.ends_with("nm")) word.resize(word.size() - 2);
    const auto numbers = parse_numbers(join(split(word, "/"), ",")).value_or(std::vector<double>());
    if (numbers.size() != (word.find('/') == std::string::npos ? 1 : 2)) throw refusal();
    const auto& line = lines.emplace_back(Line{numbers[0], numbers.size() > 1 ? numbers[1] : 0});
    if (!(line.nm >= shortest_nm && line.nm <= longest_nm && line.fwhm >= 0 && line.fwhm < line.nm / 4))
      throw refusal();
  }
  if (lines.empty() || lines.size() > most_lines) throw refusal();
  return lines;
}

}  // namespace spi
