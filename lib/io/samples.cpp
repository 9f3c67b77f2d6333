#include "io/samples.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>

#include "base/parallel.hpp"
#include "base/text.hpp"

namespace spi {
namespace {

static_assert(std::endian::native == std::endian::little, "cubes are F32LE in memory");

template <class Sample>
void convert(const char* from, bool swapped, std::ptrdiff_t step, float* to, int count) {
  const auto each = [&](std::ptrdiff_t distance, bool swap) {
    for (int index = 0; index < count; ++index) {
      std::array<char, sizeof(Sample)> bytes;
      std::memcpy(bytes.data(), from + index * distance * std::ssize(bytes), bytes.size());
      if (swap) std::ranges::reverse(bytes);
      Sample sample;
      std::memcpy(static_cast<void*>(&sample), bytes.data(), bytes.size());
      to[index] = static_cast<float>(sample);
    }
  };
  // With constant arguments the usual case becomes a vector loop.
  if (step == 1 && !swapped) {
    each(1, false);
  } else {
    each(step, swapped);
  }
}

using Converter = void (*)(const char*, bool, std::ptrdiff_t, float*, int);

Converter converter_for(SampleType type) {
  constexpr Converter by_kind_and_size[3][4] = {
      {convert<std::uint8_t>, convert<std::uint16_t>, convert<std::uint32_t>, convert<std::uint64_t>},
      {convert<std::int8_t>, convert<std::int16_t>, convert<std::int32_t>, convert<std::int64_t>},
      {nullptr, convert<Eigen::half>, convert<float>, convert<double>}};
  const auto bytes = static_cast<unsigned>(type.bytes);
  if (!std::has_single_bit(bytes) || bytes > 8) return nullptr;
  return by_kind_and_size[static_cast<int>(type.kind)][std::countr_zero(bytes)];
}

}  // namespace

bool SampleType::supported() const { return converter_for(*this) != nullptr; }

void read_samples(const char* from, SampleType type, std::ptrdiff_t step, float* to, int count) {
  converter_for(type)(from, type.big_endian, step, to, count);
}

void read_samples(const char* from, SampleType type, const Steps& steps, CubeSpan cube, const RowStep& finish) {
  // In the file's order, so that interleaved bands are still in cache when their turn comes.
  const bool interleaved = steps[0] < steps[1];
  parallel_for(cube.count * cube.height, interleaved ? 8 * cube.count : 512, [&](int begin, int end) {
    for (int at = begin; at < end; ++at) {
      const int plane = interleaved ? at % cube.count : at / cube.height;
      const int y = interleaved ? at / cube.count : at % cube.height;
      float* row = cube.row(plane, y);
      read_samples(from + (plane * steps[0] + y * steps[1]) * type.bytes, type, steps[2], row, cube.width);
      if (finish) finish(plane * cube.height + y, row);
    }
  });
}

void finish_rows(CubeSpan cube, const RowStep& finish) {
  if (!finish) return;
  parallel_for(cube.count * cube.height, 64, [&](int begin, int end) {
    for (int row = begin; row < end; ++row) finish(row, cube.row(0, row));
  });
}

void check_length(std::size_t present, double promised, std::string_view file) {
  if (static_cast<double>(present) < promised) {
    throw Error(Fault::reading, file, " is truncated: it has ", present, " bytes, and its header describes ",
                static_cast<std::uint64_t>(promised), ". Copy it again, or correct the header.");
  }
}

}  // namespace spi
