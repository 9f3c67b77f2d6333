#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace spi {

using Json = nlohmann::json;

/// Bytes that are not UTF-8 are replaced.
inline std::string text_of(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

/// Text that is not JSON gives a value of no type. Deep nesting is dropped, since copying it would exhaust the stack.
inline Json parse_shallow(std::string_view text) {
  return Json::parse(
      text, [](int depth, Json::parse_event_t, Json&) { return depth < 8; }, false);
}

}  // namespace spi
