#pragma once

#include "nn/stokes_tensors.hpp"
#include "scatter/tsmpn/model.hpp"

// A rig's model at work. The pipeline and training both prepare frames with these.
namespace spi {

/// The means of the finite values, at the networks' size. Where there are none, the frame's mean.
at::Tensor reduced(const at::Tensor& planes, double reduction);

/// A Gaussian blur with mirrored edges, as a matrix that acts on one axis.
at::Tensor blur_matrix(std::int64_t size, double sigma);
at::Tensor blurred(const at::Tensor& planes, double sigma);

/// A diffuser that stands still leaves the same grain on every frame. This finds how each pixel's fine detail follows
/// from the light around it; undefined if the frames are too few to tell.
at::Tensor learn_grain(const at::Tensor& frames);

/// Frames of another size than the grain's are left as they are.
at::Tensor without_grain(const at::Tensor& frames, const at::Tensor& grain);

/// MTRDS on S0..S2. The result is physical and keeps each component's mean.
at::Tensor despeckled(Layers& layers, const MtrdsShape& shape, const at::Tensor& stokes);

/// What `reduced` gives of frames that were enlarged by `reduction`, as despeckle's are on their way to tsmpn.
at::Tensor as_passed_on(const at::Tensor& stokes, double reduction);

/// The views, about 0 and of a size that suits a network.
at::Tensor centered_views(const at::Tensor& stokes);

/// MPDMP on S0..S2.
at::Tensor restored(Layers& layers, const MpdmpShape& shape, const at::Tensor& stokes);

/// A few numbers for each frame that tell rigs apart: brightness, polarization, and contrast at two scales.
at::Tensor traits_of(const at::Tensor& stokes);

}  // namespace spi
