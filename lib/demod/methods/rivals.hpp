#pragma once

#include "demod/methods/problem.hpp"

// The methods that the DIP-SP paper compares itself with.
namespace spi {

/// Classical channel extraction: each carrier is demodulated and low-passed along the spectrum, pixel by pixel.
void solve_fourier(const Problem& problem, CubeSpan stokes);

/// TwIST with total variation along x, y and wavelength.
void solve_twist_tv(const Problem& problem, CubeSpan stokes);

/// TwIST with sparsity in a DCT across the picture and the Legendre and DCT basis along the spectrum.
void solve_twist_sparse(const Problem& problem, CubeSpan stokes);

/// Marks the dead pixels in a rival's result. A rival has no model of its own error, so that is taken as its distance
/// from the live method's result, with the live method's error.
SharedErrorBars judge_rival(const Problem& problem, CubeSpan stokes);

/// The equalized readings. A dead pixel takes those of the nearest live one in its row, so that it leaves no scar.
Cube plain_readings(const Problem& problem);

/// The matrix of `solve_fourier`: [component][band] by band. `length` is that of its window, in positions; by default
/// it follows the fringes.
Matrix channel_filter(const Matrix& rows, const Vector& nm, std::optional<double> length = {});

/// The RMS noise of the readings, or a small share of them where it is unknown.
float noise_level(const Problem& problem);

}  // namespace spi
