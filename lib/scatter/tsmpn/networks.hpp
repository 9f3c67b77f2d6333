#pragma once

#include "nn/layers.hpp"

// The TSMPN-PSI paper's two networks. Tensors are [batch][channel][y][x].
namespace spi {

/// MTRDS: each iteration is a convolution, a ConvLSTM, Res2Net blocks and a convolution.
struct MtrdsShape {
  int iterations = 2;
  int blocks = 1;
  int width = 16;
  int fold = 2;  // it works on blocks of so many pixels to a side
};

/// MPDMP: a residual encoder for each view, ending in ASPP, and the decoder that fuses them.
struct MpdmpShape {
  std::vector<int> depths{1, 1, 1, 1, 1};
  std::vector<int> widths{16, 16, 32, 32, 32};  // of each encoder
  std::vector<int> decoder_widths{48, 64, 64, 64, 64};
  int pipes = 4;
  int fold = 2;
  int zoom = 2;  // of the picture, over the input
  double dropout = 0;
  bool aspp = true;
};

/// Returns the first `changed` channels of `input`, despeckled. The others only guide it.
at::Tensor mtrds(Layers& layers, const MtrdsShape& shape, const at::Tensor& input, int changed);

/// The channels of `views` are shared evenly among the pipes. Returns one channel.
at::Tensor mpdmp(Layers& layers, const MpdmpShape& shape, const at::Tensor& views);

/// I0, I45, I90 and DoLP, from S0..S2.
at::Tensor views_of(const at::Tensor& stokes);

}  // namespace spi
