#pragma once

#include "instrument/instrument.hpp"
#include "instrument/keys.hpp"
#include "io/files.hpp"

namespace spi {

inline constexpr int instrument_format_version = 1;

/// Checks and reads each table. Files that a table names are looked for in `folder`; without one, as for a stream's
/// instrument, no file is opened.
Instrument read_tables(const toml::table& document, const std::string& name, const std::optional<Path>& folder);

}  // namespace spi
