#pragma once

#include "instrument/instrument.hpp"
#include "instrument/keys.hpp"
#include "io/files.hpp"

namespace spi {

/// Checks and reads each table. Files that a table names are looked for in `folder`, and their contents replace their
/// names in `document`; without a folder, as for a stream's instrument, no file is opened.
Instrument read_tables(toml::table& document, const std::string& name, const std::optional<Path>& folder);

std::string text_of(const toml::table& document);

}  // namespace spi
