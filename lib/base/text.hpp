#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"

namespace spi {

std::string_view trim(std::string_view text);
std::string lower(std::string_view text);

/// "band-axis" and "Band axis" become "BandAxis".
std::string camel_case(std::string_view text);

/// The trimmed, non-empty pieces between any of `separators`.
std::vector<std::string> split(std::string_view text, std::string_view separators);

/// Every line, empty ones too, whichever of LF, CRLF and CR ends it.
std::vector<std::string_view> lines_of(std::string_view text);

template <class Items>
std::string join(const Items& items, std::string_view separator) {
  std::string text;
  std::string_view before;
  for (const auto& item : items) {
    text += cat(before, item);
    before = separator;
  }
  return text;
}

/// Nothing unless all of `text` is one number.
std::optional<double> parse_number(std::string_view text);

/// Nothing unless `text` is numbers between commas, semicolons or spaces, in optional brackets.
std::optional<std::vector<double>> parse_numbers(std::string_view text);

/// The shortest spelling that reads back as the same number.
std::string exact(double value);

/// Takes a string that GLib allocated.
std::string adopt(char* text);

}  // namespace spi
