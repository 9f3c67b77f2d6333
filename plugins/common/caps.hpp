#pragma once

#include "common/element.hpp"
#include "common/handles.hpp"

namespace spi::gst {

const char* media_type(Media media);

/// Everything that a port may carry.
Ref<GstCaps> caps_of(const Port& port);

Ref<GstCaps> caps_of(const Format& format);

/// Refuses caps that are incomplete or contradict themselves.
Format format_of(const GstCaps* caps);

/// Refuses a video format that none of our elements reads.
Pixels pixels_of(const GstStructure* structure);

void set_field(GstStructure* structure, const Field& field);

}  // namespace spi::gst
