// Compiled into every plugin, with that plugin's name and description.
#include "common/plugin.hpp"

#include <algorithm>

namespace spi::gst {

std::vector<Description>& plugin_elements() {
  static std::vector<Description> elements;
  return elements;
}

}  // namespace spi::gst

static gboolean register_elements(GstPlugin* plugin) noexcept {
  return std::ranges::all_of(spi::gst::plugin_elements(),
                             [&](auto describe) { return spi::gst::register_element(plugin, describe); });
}

#define PACKAGE "gst-spi"
#define SPI_DEFINE_PLUGIN(name)                                                                            \
  GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, name, SPI_PLUGIN_DESCRIPTION, register_elements, \
                    SPI_VERSION, "MIT/X11", PACKAGE, PACKAGE)

SPI_DEFINE_PLUGIN(SPI_PLUGIN_NAME)
