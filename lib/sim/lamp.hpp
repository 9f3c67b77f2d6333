#pragma once

namespace spi {

enum class Lamp { even, halogen, daylight, led, fluorescent };

/// The shape of an ordinary lamp's spectrum, at most 1 in the visible. These are sketches, not standard illuminants.
double radiance(Lamp lamp, double nm);

}  // namespace spi
