#include "io/sequence.hpp"

#include <glob.h>

#include <algorithm>
#include <charconv>
#include <cstring>

#include "base/text.hpp"

namespace spi {
namespace {

constexpr std::string_view decimal_digits = "0123456789";

std::vector<Path> files_in(const Path& folder) {
  std::vector<Path> paths;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder.empty() ? "." : folder, ignored)) {
    const auto name = entry.path().filename();
    if (!name.string().starts_with('.')) paths.push_back(folder / name);
  }
  return paths;
}

std::vector<Path> files_matching(const std::string& wildcards) {
  glob_t found{};
  glob(wildcards.c_str(), GLOB_NOSORT | GLOB_TILDE, nullptr, &found);
  std::vector<Path> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

/// Sorts as people count: without regard to case, and with 2 before 010.
std::string natural_key(const Path& path) {
  const auto name = lower(path.string());
  std::string key;
  for (std::size_t at = 0; at < name.size();) {
    const auto digits = std::min(name.find_first_not_of(decimal_digits, at), name.size()) - at;
    if (digits > 0) key.append(32 - std::min<std::size_t>(digits, 32), '0');
    key += name.substr(at, std::max<std::size_t>(digits, 1));
    at += std::max<std::size_t>(digits, 1);
  }
  return key;
}

std::vector<NumberedFile> counted(const std::vector<Path>& paths) {
  std::vector<std::pair<std::string, Path>> keyed;
  keyed.reserve(paths.size());
  for (const auto& path : paths) keyed.emplace_back(natural_key(path), path);
  std::ranges::sort(keyed);
  std::vector<NumberedFile> files;
  files.reserve(keyed.size());
  for (const auto& [key, path] : keyed) files.push_back({path, std::ssize(files)});
  return files;
}

std::vector<NumberedFile> numbered_files(const NamePattern& pattern) {
  // The number may be in a folder's name, so look in the deepest folder that two numbers share.
  const Path first = pattern.name_of(0);
  const Path second = pattern.name_of(1);
  Path folder;
  Path rest;
  auto part = first.begin();
  for (auto other = second.begin(); *part == *other; ++part, ++other) folder /= *part;
  while (++part != first.end()) rest /= *part;

  std::vector<NumberedFile> files;
  for (auto path : files_in(folder)) {
    if (!rest.empty()) path /= rest;
    if (const auto number = pattern.number_of(path)) files.push_back({path, *number});
  }
  std::ranges::sort(files, {}, &NumberedFile::number);
  return files;
}

}  // namespace

NamePattern::NamePattern(std::string_view text) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    auto& plain = numbered() ? after_ : before_;
    const auto end = text.find_first_not_of(decimal_digits, at + 1);
    const bool conversion = text[at] == '%' && end != std::string_view::npos;
    // "%20d" is a space in a URL more often than a width, so a width starts with a zero or has one digit.
    const auto width = conversion ? text.substr(at + 1, end - at - 1) : "";
    if (conversion && !numbered() && std::strchr("diu", text[end]) &&
        (width.size() < 2 || (width.size() < 4 && width.starts_with('0')))) {
      digits_ = static_cast<std::size_t>(parse_number(width).value_or(1));
      at = end;
    } else {
      plain += text[at];
      if (text.substr(at, 2) == "%%") ++at;
    }
  }
}

Path NamePattern::name_of(std::int64_t number) const {
  if (!digits_) return before_;
  const auto text = std::to_string(number);
  return before_ + std::string(std::max(*digits_, text.size()) - text.size(), '0') + text + after_;
}

std::optional<std::int64_t> NamePattern::number_of(const Path& path) const {
  const auto name = path.lexically_normal().string();
  const auto start = Path(before_ + "0").lexically_normal().string().size() - 1;
  if (name.size() <= start + after_.size()) return std::nullopt;
  std::int64_t number = 0;
  std::from_chars(name.data() + start, name.data() + name.size() - after_.size(), number);
  if (number < 0 || name_of(number).lexically_normal() != name) return std::nullopt;
  return number;
}

std::vector<NumberedFile> list_files(const std::string& location, std::span<const std::string_view> extensions) {
  std::error_code ignored;
  if (std::filesystem::is_directory(location, ignored)) {
    auto paths = files_in(location);
    std::erase_if(paths, [&](const Path& path) { return std::ranges::count(extensions, extension_of(path)) == 0; });
    if (paths.empty()) {
      throw Error(Fault::reading, "The folder ", location, " holds no ", join(extensions, ", "),
                  " files. Check the path.");
    }
    return counted(paths);
  }
  if (std::filesystem::exists(location, ignored)) return {{location, 0}};
  const NamePattern pattern(location);
  auto files = pattern.numbered() ? numbered_files(pattern) : counted(files_matching(location));
  if (files.empty()) throw Error(Fault::reading, location, " does not exist and matches no file. Check the path.");
  return files;
}

}  // namespace spi
