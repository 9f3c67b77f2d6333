#pragma once

#include "forward_model.hpp"
#include "instrument/editing.hpp"
#include "instrument/instrument.hpp"
#include "scenes.hpp"
#include "support.hpp"

// Small instruments and scenes that several tests share.
namespace spi::test {

inline const std::vector<std::array<double, 2>> two_plates{{0.3, 0}, {0.6, 45}};
inline const std::vector<std::array<double, 2>> one_plate{{1.1, 22.5}};
inline const std::string dual = bench::plates_text(two_plates);

/// Writes rig.toml: 64 samples of a 48×48 scene.
inline void write_lenslet_rig(const std::string& more_lenslet_keys = "") {
  write_file("rig.toml",
             cat("[sensor]\nwidth = 560\nheight = 420\n[filter]\nfirst_row_nm = 850\nlast_row_nm = "
                 "420\n[bands]\nfirst_nm = 425\nlast_nm = 845\ncount = 64\n"
                 "[lenslets]\nrows = 9\ncolumns = 8\npitch_px = 52.9\ntilt_deg = 7.125\nsubimage_px = 48\n",
                 more_lenslet_keys, "\n", bench::plates_text(two_plates)),
             true);
}

/// A scene's readings through the true plates, carrying the instrument that the elements are to believe.
/// The noise is `sigma` times the brightest reading.
StoredFrame readings_of(const Frame& scene, const std::string& actual, double sigma, const std::string& told = "");

/// The grid of `write_lenslet_rig`, and the wavelength that a row of its sensor passes.
inline const model::Grid rig_grid{9, 8, 52.9, 7.125, 48, {279.5, 209.5}};
inline double rig_nm(double row) { return 850 - 430 * row / 419; }

/// That rig's frame, with `count_at(x, y, nm)` for each point of the scene.
StoredFrame lenslet_frame(const model::Grid& grid,
                          const std::function<double(double x, double y, double nm)>& count_at);

/// Changes rig.toml.
void edit_rig(const std::function<void(Instrument&)>& change);

/// stokesdemod, and dipsp in a build that has it.
std::vector<std::string> reconstructors();

/// Writes rig.toml: a slit of 90 points.
inline void write_slit_rig() {
  write_file(
      "rig.toml",
      "[sensor]\nwidth = 700\nheight = 90\n[spectrograph]\nfirst_column_nm = 395\nlast_column_nm = 850\nfwhm_nm = 3\n"
      "[bands]\nfirst_nm = 430\nlast_nm = 830\ncount = 201\n" +
          bench::plates_text(two_plates),
      true);
}

}  // namespace spi::test
