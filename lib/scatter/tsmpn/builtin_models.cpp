#include "scatter/tsmpn/builtin_models.hpp"

// Linked in, so that they are found under any prefix.
#define SPI_EMBED(symbol, file)                                                                                       \
  asm(".pushsection .rodata\n" #symbol "_begin: .incbin \"" SPI_MODELS "/" file "\"\n" #symbol "_end:\n.popsection"); \
  extern "C" [[gnu::visibility("hidden")]] const char symbol##_begin[];                                               \
  extern "C" [[gnu::visibility("hidden")]] const char symbol##_end[]
SPI_EMBED(spi_ground_glass, "ground-glass.safetensors");
SPI_EMBED(spi_speckle, "speckle.safetensors");

namespace spi {

std::string_view builtin_model_bytes(std::string_view name) {
  if (name == "speckle") return {spi_speckle_begin, spi_speckle_end};
  return {spi_ground_glass_begin, spi_ground_glass_end};
}

}  // namespace spi
