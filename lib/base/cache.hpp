#pragma once

#include <optional>
#include <tuple>

namespace spi {

/// Something that is costly to make, kept for as long as what it was made from stays the same.
template <class Value, class... Sources>
class Cache {
 public:
  template <class Make>
  Value& get(const std::tuple<Sources...>& sources, const Make& make) {
    if (value_ && sources == sources_) return *value_;
    value_.reset();  // first, so that two never take memory together
    sources_ = sources;
    return value_.emplace(make());
  }

  Value& operator*() { return *value_; }
  Value* operator->() { return &*value_; }

 private:
  std::optional<Value> value_;
  std::tuple<Sources...> sources_;
};

}  // namespace spi
