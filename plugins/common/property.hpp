#pragma once

#include <gst/gst.h>

#include <algorithm>
#include <any>
#include <functional>
#include <string>
#include <type_traits>
#include <vector>

#include "cube/format.hpp"

namespace spi::gst {

/// A GObject property that stands for one member of an element's settings, which a `std::any` holds.
struct Property {
  const char* name;
  std::function<GParamSpec*(const std::string& type_name, GParamFlags flags)> make_spec;
  std::function<void(std::any& settings, const GValue* value)> set;
  std::function<void(const std::any& settings, GValue* value)> get;
  /// If it has no effect with these settings, what it is for; otherwise null.
  std::function<const char*(const std::any& settings)> unused_purpose = {};
};

/// One value of an enum property. They are listed in the order of the C++ enum.
struct Choice {
  const char* nick;
  const char* meaning;
};

GType register_choices(const std::string& type_name, const char* property, const std::vector<Choice>& choices);

template <class Value>
Value from_gvalue(const GValue* value) {
  if constexpr (std::is_same_v<Value, bool>) return g_value_get_boolean(value) != FALSE;
  if constexpr (std::is_same_v<Value, int>) return g_value_get_int(value);
  if constexpr (std::is_same_v<Value, double>) return g_value_get_double(value);
  if constexpr (std::is_same_v<Value, std::string>) return g_value_get_string(value) ? g_value_get_string(value) : "";
  if constexpr (std::is_same_v<Value, Rate>)
    return {gst_value_get_fraction_numerator(value), gst_value_get_fraction_denominator(value)};
  if constexpr (std::is_enum_v<Value>) return static_cast<Value>(g_value_get_enum(value));
}

template <class Value>
void to_gvalue(const Value& from, GValue* value) {
  if constexpr (std::is_same_v<Value, bool>) g_value_set_boolean(value, from);
  if constexpr (std::is_same_v<Value, int>) g_value_set_int(value, from);
  if constexpr (std::is_same_v<Value, double>) g_value_set_double(value, from);
  if constexpr (std::is_same_v<Value, std::string>) g_value_set_string(value, from.empty() ? nullptr : from.c_str());
  if constexpr (std::is_same_v<Value, Rate>) gst_value_set_fraction(value, from.frames, from.seconds);
  if constexpr (std::is_enum_v<Value>) g_value_set_enum(value, static_cast<int>(from));
}

/// An element's table of properties. Defaults are the members' initial values; members may be a base class's.
template <class Settings>
class Properties {
 public:
  /// For text, a switch or a frame rate.
  template <class Value, class Owner>
  Properties& add(const char* name, Value Owner::*member, const char* blurb) {
    return bind(name, member, [=](const Value& initial, const std::string&, GParamFlags flags) {
      if constexpr (std::is_same_v<Value, bool>) return g_param_spec_boolean(name, name, blurb, initial, flags);
      if constexpr (std::is_same_v<Value, std::string>)
        return g_param_spec_string(name, name, blurb, initial.empty() ? nullptr : initial.c_str(), flags);
      if constexpr (std::is_same_v<Value, Rate>)
        return gst_param_spec_fraction(name, name, blurb, 0, 1, 100000, 1, initial.frames, initial.seconds, flags);
    });
  }

  /// For a number.
  template <class Value, class Owner>
  Properties& add(const char* name, Value Owner::*member, const char* blurb, std::type_identity_t<Value> least,
                  std::type_identity_t<Value> most) {
    return bind(name, member, [=](Value initial, const std::string&, GParamFlags flags) {
      if constexpr (std::is_same_v<Value, int>) return g_param_spec_int(name, name, blurb, least, most, initial, flags);
      if constexpr (std::is_same_v<Value, double>)
        return g_param_spec_double(name, name, blurb, least, most, initial, flags);
    });
  }

  /// For an enum.
  template <class Value, class Owner>
  Properties& add(const char* name, Value Owner::*member, const char* blurb, const std::vector<Choice>& choices) {
    return bind(name, member, [=](Value initial, const std::string& type_name, GParamFlags flags) {
      return g_param_spec_enum(name, name, blurb, register_choices(type_name, name, choices), static_cast<int>(initial),
                               flags);
    });
  }

  /// Setting one of these brings a warning, which ends in "it is for `purpose`", unless `used(settings)`.
  Properties& only_for(const char* purpose, bool (*used)(const Settings&),
                       std::initializer_list<std::string_view> names) {
    for (auto& property : list) {
      if (std::ranges::count(names, property.name) == 0) continue;
      property.unused_purpose = [=](const std::any& settings) {
        return used(std::any_cast<const Settings&>(settings)) ? nullptr : purpose;
      };
    }
    return *this;
  }

  std::vector<Property> list;

 private:
  template <class Value, class Owner, class MakeSpec>
  Properties& bind(const char* name, Value Owner::*member, const MakeSpec& make_spec) {
    list.push_back({name,
                    [=](const std::string& type_name, GParamFlags flags) {
                      return make_spec(Settings().*member, type_name, flags);
                    },
                    [=](std::any& settings, const GValue* value) {
                      std::any_cast<Settings&>(settings).*member = from_gvalue<Value>(value);
                    },
                    [=](const std::any& settings, GValue* value) {
                      to_gvalue(std::any_cast<const Settings&>(settings).*member, value);
                    }});
    return *this;
  }
};

}  // namespace spi::gst
