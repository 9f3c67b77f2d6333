#include "instrument/editing.hpp"

#include <cmath>

namespace spi {
namespace {

// Decimal places: each is well below what a calibration resolves.
constexpr int pixel_places = 3;
constexpr int pitch_places = 4;  // an error of the pitch or the tilt adds up over the grid
constexpr int tilt_places = 5;
constexpr int nm_places = 3;
constexpr int degree_places = 4;
constexpr int mm_places = 8;
constexpr int ratio_places = 6;

void round_to(int places, double& value) {
  const double unit = std::pow(10, places);
  value = std::round(value * unit) / unit + 0.0;  // the sum turns −0 into 0
}

void round_to(int places, std::span<double> values) {
  for (double& value : values) round_to(places, value);
}

template <class Table>
Table& made_if_absent(std::optional<Table>& table) {
  if (!table) table = Table();
  return *table;
}

}  // namespace

Instrument checked(const Instrument& instrument) { return parse_instrument(text_of(instrument)); }

Instrument with_sensor_size(Instrument instrument, std::array<int, 2> size) {
  made_if_absent(instrument.sensor).size = size;
  return checked(instrument);
}

Instrument with_lenslets(Instrument instrument, Lenslets lenslets) {
  round_to(pitch_places, lenslets.pitch_px);
  round_to(tilt_places, lenslets.tilt_deg);
  if (lenslets.center_px) round_to(pixel_places, *lenslets.center_px);
  for (auto& offset : lenslets.offsets_px) round_to(pixel_places, offset);
  instrument.lenslets = std::move(lenslets);
  return checked(instrument);
}

Instrument with_dispersion(Instrument instrument, Dispersion dispersion) {
  round_to(nm_places, dispersion.nm);
  round_to(nm_places, dispersion.fwhm_nm);
  round_to(ratio_places, dispersion.fwhm_fraction);
  round_to(pixel_places, dispersion.slant_px);
  round_to(pixel_places, dispersion.smile_px);
  auto& table = dispersion.along_columns ? instrument.spectrograph : instrument.filter;
  table = std::move(dispersion);
  return checked(instrument);
}

Instrument with_plates(Instrument instrument, std::vector<Retarder> plates) {
  for (auto& plate : plates) {
    round_to(degree_places, plate.angle_deg);
    round_to(mm_places, plate.thickness_mm);
    round_to(mm_places, plate.tolerance_mm);
    round_to(ratio_places, plate.retardance_waves);
  }
  auto& modulator = made_if_absent(instrument.modulator);
  modulator.retarders = std::move(plates);
  modulator.measured.reset();
  return checked(instrument);
}

Instrument with_polarizer(Instrument instrument, Polarizer polarizer) {
  round_to(degree_places, polarizer.angle_deg);
  round_to(ratio_places, polarizer.min_transmittance);
  made_if_absent(instrument.modulator).polarizer = polarizer;
  return checked(instrument);
}

void check_instrument_output(const std::string& input, const Path& output, bool overwrite) {
  if (std::error_code ignored; equivalent(Path(input), output, ignored))
    throw Error(Fault::settings, output.string(),
                " is the instrument that is read, and writing it would lose its comments. Choose another name.");
  if (extension_of(output) == ".png")
    throw Error(Fault::settings, output.string(), " is to be an instrument file. End its name in .toml.");
  check_writable(output, overwrite);
}

}  // namespace spi
