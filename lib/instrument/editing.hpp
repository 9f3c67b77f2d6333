#pragma once

#include "instrument/instrument.hpp"
#include "io/files.hpp"

namespace spi {

// Each of these gives the instrument with one part replaced by what was measured of it, less the digits that no
// calibration can know. It refuses a result that an instrument file could not hold.

Instrument with_sensor_size(Instrument instrument, std::array<int, 2> size);
Instrument with_lenslets(Instrument instrument, Lenslets lenslets);
Instrument with_dispersion(Instrument instrument, Dispersion dispersion);
Instrument with_plates(Instrument instrument, std::vector<Retarder> plates);
Instrument with_polarizer(Instrument instrument, Polarizer polarizer);

/// Refuses values that an instrument file could not hold.
Instrument checked(const Instrument& instrument);

/// Refuses a name that is taken, and always that of the file that was read: its comments and order would be lost.
void check_instrument_output(const std::string& input, const Path& output, bool overwrite);

}  // namespace spi
