#include "common/property.hpp"

#include "base/text.hpp"

namespace spi::gst {

GType register_choices(const std::string& type_name, const char* property, const std::vector<Choice>& choices) {
  const auto name = type_name + camel_case(property);
  auto* values = g_new0(GEnumValue, choices.size() + 1);  // GLib keeps them for good
  for (int index = 0; index < std::ssize(choices); ++index)
    values[index] = {index, choices[index].meaning, choices[index].nick};
  return g_enum_register_static(g_intern_string(name.c_str()), values);
}

}  // namespace spi::gst
