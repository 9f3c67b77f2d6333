#pragma once

#include "common/element.hpp"
#include "common/handles.hpp"

namespace spi::gst {

/// What a filter's other pad may carry while the pad of this `direction` carries `caps`.
Ref<GstCaps> caps_across(const About& about, const Proportions& proportions, GstPadDirection direction,
                         const GstCaps* caps);

}  // namespace spi::gst
