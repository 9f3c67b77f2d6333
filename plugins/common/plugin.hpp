#pragma once

#include <gst/gst.h>

#include <vector>

namespace spi::gst {

struct Blueprint;
using Description = Blueprint (*)();

/// Makes a filter, a source or a sink, according to the ports that the blueprint has.
bool register_element(GstPlugin* plugin, Description describe);

/// The elements of the plugin that is being linked.
[[gnu::visibility("hidden")]] std::vector<Description>& plugin_elements();

}  // namespace spi::gst
