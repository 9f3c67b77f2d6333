#include "io/tiff.hpp"

#include <tiffio.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "base/text.hpp"
#include "io/metadata.hpp"
#include "io/picture_matrix.hpp"
#include "io/samples.hpp"

namespace spi {
namespace {

using Tiff = std::shared_ptr<TIFF>;

/// Opens with `open`, keeping libtiff's remarks off the terminal: failures become errors of ours.
template <class Open>
Tiff open_quietly(const Open& open) {
  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                             TIFFOpenOptionsFree);
  const auto drop = [](TIFF*, void*, const char*, const char*, va_list) { return 1; };
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), drop, nullptr);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), drop, nullptr);
  TIFF* tiff = open(options.get());
  return tiff ? Tiff(tiff, TIFFClose) : nullptr;
}

template <class Value>
Value tag(TIFF* tiff, std::uint32_t name) {
  Value value = 0;
  TIFFGetFieldDefaulted(tiff, name, &value);
  return value;
}

[[noreturn]] void refuse_damaged(const Path& path) {
  throw Error(Fault::reading, path.string(), " is truncated, damaged or no TIFF file. Copy it again.");
}

SampleType sample_type(TIFF* tiff, const Path& path) {
  const int bits = tag<std::uint16_t>(tiff, TIFFTAG_BITSPERSAMPLE);
  const int kind = tag<std::uint16_t>(tiff, TIFFTAG_SAMPLEFORMAT);
  const SampleType type{static_cast<NumberKind>(std::clamp(kind, 1, 3) - 1), bits / 8};
  const int photometric = tag<std::uint16_t>(tiff, TIFFTAG_PHOTOMETRIC);
  if (bits % 8 != 0 || kind > SAMPLEFORMAT_IEEEFP || !type.supported() || photometric > PHOTOMETRIC_RGB) {
    throw Error(Fault::reading, path.string(),
                " holds packed, complex, palette or YCbCr samples. Save it as 8-, 16- or 32-bit gray.");
  }
  return type;
}

/// Reads the current page. A strip is a tile as wide as the picture.
void read_page(TIFF* tiff, const Path& path, CubeSpan page) {
  const auto type = sample_type(tiff, path);
  const bool tiled = TIFFIsTiled(tiff) != 0;
  const std::int64_t tile_width = tiled ? tag<std::uint32_t>(tiff, TIFFTAG_TILEWIDTH) : page.width;
  const std::int64_t tile_height = tag<std::uint32_t>(tiff, tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP);
  const int together = tag<std::uint16_t>(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_CONTIG ? page.count : 1;
  const auto size = tiled ? TIFFTileSize(tiff) : TIFFStripSize(tiff);
  if (size <= 0 || tile_height < 1 || size > std::max<std::int64_t>(page.size() * 16, 1 << 28)) refuse_damaged(path);
  std::vector<char> tile(size);

  for (int first = 0; first < page.count; first += together) {
    for (std::int64_t top = 0; top < page.height; top += tile_height) {
      for (std::int64_t left = 0; left < page.width; left += tile_width) {
        const auto got = tiled ? TIFFReadTile(tiff, tile.data(), left, top, 0, first)
                               : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, top, first), tile.data(), size);
        const auto rows = std::min(tile_height, page.height - top);
        if (got < rows * tile_width * together * type.bytes) refuse_damaged(path);
        for (int y = 0; y < rows; ++y) {
          for (int sample = 0; sample < together; ++sample) {
            read_samples(tile.data() + (y * tile_width * together + sample) * type.bytes, type, together,
                         page.row(first + sample, static_cast<int>(top + y)) + left,
                         static_cast<int>(std::min(tile_width, page.width - left)));
          }
        }
      }
    }
  }
}

Tiff open_for_reading(const Path& path) {
  auto tiff = open_quietly([&](auto* options) { return TIFFOpenExt(path.c_str(), "r", options); });
  if (!tiff) refuse_damaged(path);
  return tiff;
}

/// Calls `visit` at each page that is no thumbnail or mask.
template <class Visit>
void for_pages(TIFF* tiff, const Path& path, const Visit& visit) {
  while (true) {
    if ((tag<std::uint32_t>(tiff, TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0) visit();
    if (TIFFLastDirectory(tiff) != 0) return;
    if (TIFFReadDirectory(tiff) == 0) refuse_damaged(path);
  }
}

bool write_planes(TIFF* tiff, CubeView cube) {
  const std::vector<std::uint16_t> extra(cube.count - 1, EXTRASAMPLE_UNSPECIFIED);
  TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, cube.count);
  TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 32);
  TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_IEEEFP);
  TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
  TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, extra.empty() ? PLANARCONFIG_CONTIG : PLANARCONFIG_SEPARATE);
  if (!extra.empty()) TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, cube.count - 1, extra.data());
  for (int plane = 0; plane < cube.count; ++plane) {
    if (TIFFWriteRawStrip(tiff, plane, const_cast<float*>(cube.plane(plane)), cube.area() * 4) < 0) return false;
  }
  return true;
}

/// Uncompressed, to keep up with a camera.
bool write_counts(TIFF* tiff, const cv::Mat& picture) {
  const cv::Mat dense = picture.isContinuous() ? picture : picture.clone();
  TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, dense.channels());
  TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 8 * static_cast<int>(dense.elemSize1()));
  TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, dense.channels() == 1 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB);
  TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  return TIFFWriteRawStrip(tiff, 0, dense.data, dense.dataend - dense.data) >= 0;
}

/// Where a page of gray counts starts, if they lie in the file just as in memory.
std::optional<std::uint64_t> plain_start(TIFF* tiff, std::uint64_t file_size) {
  const int bits = tag<std::uint16_t>(tiff, TIFFTAG_BITSPERSAMPLE);
  if (TIFFIsTiled(tiff) != 0 || TIFFIsByteSwapped(tiff) != 0 || (bits != 8 && bits != 16) ||
      tag<std::uint16_t>(tiff, TIFFTAG_COMPRESSION) != COMPRESSION_NONE ||
      tag<std::uint16_t>(tiff, TIFFTAG_SAMPLESPERPIXEL) != 1 ||
      tag<std::uint16_t>(tiff, TIFFTAG_PHOTOMETRIC) != PHOTOMETRIC_MINISBLACK) {
    return std::nullopt;
  }
  const auto start = TIFFGetStrileOffset(tiff, 0);
  const auto length = TIFFScanlineSize64(tiff) * tag<std::uint32_t>(tiff, TIFFTAG_IMAGELENGTH);
  if (start == 0 || start > file_size || length > file_size - start) return std::nullopt;
  for (std::uint32_t strip = 0; strip < TIFFNumberOfStrips(tiff); ++strip) {
    if (TIFFGetStrileOffset(tiff, strip) != start + strip * TIFFStripSize64(tiff)) return std::nullopt;
  }
  return start;
}

}  // namespace

TiffSummary inspect_tiff(std::string_view bytes, const Path& path) {
  TiffSummary summary;
  if (!bytes.starts_with("II") && !bytes.starts_with("MM")) return summary;
  const auto tiff = open_for_reading(path);
  const int compression = tag<std::uint16_t>(tiff.get(), TIFFTAG_COMPRESSION);
  summary.lossy = compression == COMPRESSION_JPEG || compression == COMPRESSION_OJPEG;
  summary.counts = tag<std::uint16_t>(tiff.get(), TIFFTAG_SAMPLEFORMAT) == SAMPLEFORMAT_UINT &&
                   tag<std::uint16_t>(tiff.get(), TIFFTAG_BITSPERSAMPLE) <= 16 &&
                   (tag<std::uint16_t>(tiff.get(), TIFFTAG_SAMPLESPERPIXEL) == 1 ||
                    tag<std::uint16_t>(tiff.get(), TIFFTAG_PHOTOMETRIC) >= PHOTOMETRIC_RGB);
  summary.width = tag<std::uint32_t>(tiff.get(), TIFFTAG_IMAGEWIDTH);
  summary.height = tag<std::uint32_t>(tiff.get(), TIFFTAG_IMAGELENGTH);
  summary.bits = tag<std::uint16_t>(tiff.get(), TIFFTAG_BITSPERSAMPLE);
  if (summary.counts) summary.plain_start = plain_start(tiff.get(), bytes.size());
  for_pages(tiff.get(), path, [&] { ++summary.pages; });
  return summary;
}

CubeFile open_tiff(const Path& path) {
  const auto tiff = open_for_reading(path);
  const auto size_of_page = [&] {
    return std::array{tag<std::uint32_t>(tiff.get(), TIFFTAG_IMAGEWIDTH),
                      tag<std::uint32_t>(tiff.get(), TIFFTAG_IMAGELENGTH)};
  };
  const auto size = size_of_page();
  std::vector<std::pair<std::uint64_t, int>> pages;  // where each is, and its samples
  double planes = 0;
  for_pages(tiff.get(), path, [&] {
    if (size_of_page() != size)
      throw Error(Fault::reading, path.string(), " has pages of different sizes, so it is no cube.");
    const int samples = tag<std::uint16_t>(tiff.get(), TIFFTAG_SAMPLESPERPIXEL);
    pages.emplace_back(TIFFCurrentDirOffset(tiff.get()), samples);
    planes += samples;
    check_size(size[0], size[1], planes, path.string());
  });

  CubeFile file;
  file.format = spectral_format(size[0], size[1], planes, path);
  file.reader = [=](CubeSpan cube, const RowStep& finish) {
    int first = 0;
    for (const auto& [offset, samples] : pages) {
      if (TIFFSetSubDirectory(tiff.get(), offset) == 0) refuse_damaged(path);
      read_page(tiff.get(), path, cube.slice(first, samples));
      first += samples;
    }
    finish_rows(cube, finish);
  };
  return file;
}

void write_tiff(NewFile& file, const Frame& frame) {
  const bool picture = frame.format.media == Media::video;
  const char* mode = picture || bytes_of(frame.cube()).size() < (std::size_t{15} << 28) ? "w" : "w8";
  const int descriptor = dup(file.descriptor());
  const auto owner = open_quietly([&](auto* options) { return TIFFFdOpenExt(descriptor, "cube", mode, options); });
  if (!owner) {
    close(descriptor);
    file.fail();
  }
  TIFF* tiff = owner.get();
  TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, frame.format.width);
  TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, frame.format.height);
  TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, frame.format.height);
  if (!(picture ? write_counts(tiff, picture_matrix(frame, false)) : write_planes(tiff, frame.cube()))) file.fail();
  if (TIFFFlush(tiff) == 0) file.fail();
}

}  // namespace spi
