#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/files.hpp"

namespace spi {

/// A file name with a place for a frame's number: %d or %05d. "%%" is a percent sign; all else is plain text.
class NamePattern {
 public:
  explicit NamePattern(std::string_view text);

  bool numbered() const { return digits_.has_value(); }
  Path name_of(std::int64_t number) const;

  /// The number for which `name_of` gives this path.
  std::optional<std::int64_t> number_of(const Path& path) const;

 private:
  std::string before_;
  std::string after_;
  std::optional<std::size_t> digits_;
};

struct NumberedFile {
  Path path;
  std::int64_t number;
};

/// The files that `location` names: one file, a pattern, a glob, or the files in a folder that have one of
/// `extensions`. A pattern's files keep their numbers, gaps included; others count from 0 in natural order.
std::vector<NumberedFile> list_files(const std::string& location, std::span<const std::string_view> extensions);

}  // namespace spi
