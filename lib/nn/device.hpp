#pragma once

namespace spi {

enum class Device { automatic, cpu, cuda };
enum class Precision { automatic, float32 };

}  // namespace spi
