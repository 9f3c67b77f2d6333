#pragma once

#include <toml++/toml.h>

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "base/text.hpp"

namespace spi {

/// Reads one TOML table strictly: an unknown key, a wrong type or an impossible value names its file, line and key.
class Keys {
 public:
  Keys(const toml::table& table, std::string file, std::string name, std::initializer_list<std::string_view> known)
      : table_(table), file_(std::move(file)), name_(std::move(name)) {
    for (const auto& [key, value] : table_) {
      if (std::ranges::find(known, key.str()) == known.end())
        fail(key.str(), cat("is an unknown key. The keys here are ", join(known, ", ")));
    }
  }

  bool has(std::string_view key) const { return table_.contains(key); }
  const toml::table& table() const { return table_; }

  template <class Number>
  std::optional<Number> optional(std::string_view key, Number least, Number most) const {
    if (!has(key)) return std::nullopt;
    const auto value = number_in(*table_.get(key));
    constexpr bool whole = std::is_integral_v<Number>;
    if (!value || !(*value >= least && *value <= most) || (whole && *value != std::floor(*value))) {
      fail(key, cat("must be a ", whole ? "whole " : "", "number from ", least, " to ", most, ", not ", table_[key]));
    }
    return static_cast<Number>(*value);
  }

  template <class Number>
  Number number(std::string_view key, Number least, Number most) const {
    const auto value = optional(key, least, most);
    if (!value) fail(key, "is missing");
    return *value;
  }

  /// Empty if absent.
  std::string text(std::string_view key) const {
    if (has(key) && !table_[key].is_string()) fail(key, "must be text in quotes");
    return table_[key].value_or("");
  }

  /// The position of the value among `names`, whatever its case.
  template <class Names>
  std::size_t choice(std::string_view key, const Names& names) const {
    const auto found = std::ranges::find(names, lower(text(key)));
    if (found == names.end()) {
      fail(key, cat("is ", has(key) ? cat('"', text(key), '"') : "missing", ", but must be one of ",
                    join(split(join(names, " "), " "), ", ")));
    }
    return found - names.begin();
  }

  std::vector<double> list(std::string_view key) const { return list_in(key, *table_.get(key)); }

  /// A list of lists of numbers.
  std::vector<std::vector<double>> lists(std::string_view key) const {
    const auto* array = table_[key].as_array();
    if (!array) fail(key, "must be a list of [lists]");
    std::vector<std::vector<double>> rows;
    for (const auto& row : *array) rows.push_back(list_in(key, row));
    return rows;
  }

  std::optional<Keys> child(std::string_view key, std::initializer_list<std::string_view> known) const {
    if (!has(key)) return std::nullopt;
    if (!table_[key].is_table()) fail(key, cat("must be a table: [", name_, key, "]"));
    return Keys(*table_[key].as_table(), file_, cat(name_, key, "."), known);
  }

  std::vector<Keys> children(std::string_view key, std::initializer_list<std::string_view> known) const {
    std::vector<Keys> all;
    if (!has(key)) return all;
    if (!table_[key].is_array_of_tables()) fail(key, cat("must have double brackets: [[", name_, key, "]]"));
    for (auto& each : *table_[key].as_array()) all.emplace_back(*each.as_table(), file_, cat(name_, key, "."), known);
    return all;
  }

  /// Runs `read`, and gives the errors of that code a place.
  template <class Read>
  auto checked(std::string_view key, const Read& read) const {
    try {
      return read();
    } catch (const Error& error) {
      const std::string_view cause = error.what();
      fail(key, cat("is wrong: ", cause.substr(0, cause.find_last_not_of('.') + 1)));
    }
  }

  [[noreturn]] void fail(std::string_view key, std::string_view cause) const {
    const auto& place = has(key) ? table_.get(key)->source() : table_.source();
    throw Error(Fault::settings, file_, ":", place.begin.line, ": ", name_, key, " ", cause, ".");
  }

 private:
  static std::optional<double> number_in(const toml::node& node) {
    return node.is_number() ? node.value<double>() : std::nullopt;
  }

  std::vector<double> list_in(std::string_view key, const toml::node& node) const {
    if (!node.is_array()) fail(key, "must hold [lists] of numbers");
    std::vector<double> numbers;
    for (const auto& item : *node.as_array()) {
      numbers.push_back(number_in(item).value_or(NAN));
      if (!std::isfinite(numbers.back())) fail(key, "must hold only finite numbers");
    }
    return numbers;
  }

  const toml::table& table_;
  std::string file_;
  std::string name_;
};

}  // namespace spi
