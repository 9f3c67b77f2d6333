#pragma once

#include "instrument/instrument.hpp"
#include "io/files.hpp"

// Each of these gives the instrument with one part replaced, and every other key kept.

namespace spi {

/// `changes` is TOML, whose keys replace the instrument's. `dropped` are keys to remove first, such as
/// "filter.fwhm_nm".
Instrument edited(const Instrument& instrument, const std::string& changes,
                  const std::vector<std::string>& dropped = {});

/// The same as text, which may name files.
std::string edited_text(const Instrument& instrument, const std::string& changes,
                        const std::vector<std::string>& dropped = {});

Instrument with_sensor_size(const Instrument& instrument, std::array<int, 2> size);
Instrument with_lenslets(const Instrument& instrument, const Lenslets& lenslets);
Instrument with_dispersion(const Instrument& instrument, const Dispersion& dispersion);
Instrument with_plates(const Instrument& instrument, const std::vector<Retarder>& plates);
Instrument with_polarizer(const Instrument& instrument, const Polarizer& polarizer);

/// Refuses a name that is taken, and always that of the file that was read: its comments and order would be lost.
void check_instrument_output(const std::string& input, const Path& output, bool overwrite);

/// Text in quotes, as TOML wants it.
std::string toml_text(const std::string& text);

}  // namespace spi
