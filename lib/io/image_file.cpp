#include "io/image_file.hpp"

#include <glib.h>
#include <zlib.h>

#include <bit>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "base/text.hpp"
#include "cube/fields.hpp"
#include "io/metadata.hpp"
#include "io/picture_matrix.hpp"
#include "io/samples.hpp"
#include "io/tiff.hpp"

namespace spi {
namespace {

// A PNG chunk is its data's length in 4 bytes, its type in 4, the data, and a checksum.
constexpr std::size_t png_word = 4;
constexpr std::size_t png_width_at = 16;  // in the header chunk, where the height follows it
constexpr std::size_t first_chunk = 33;   // after the signature and the header chunk
constexpr std::string_view notes_chunk("tEXtspi-notes\0", 14);

std::string big_endian(std::size_t number) {
  const auto swapped = GUINT32_TO_BE(number);
  return {reinterpret_cast<const char*>(&swapped), png_word};
}

std::uint32_t big_endian_at(std::string_view bytes, std::size_t at) {
  std::uint32_t swapped = 0;
  bytes.copy(reinterpret_cast<char*>(&swapped), png_word, at);
  return GUINT32_FROM_BE(swapped);
}

std::vector<std::string> notes_in(std::string_view bytes) {
  if (bytes.size() < first_chunk + png_word) return {};
  const auto chunk = bytes.substr(first_chunk + png_word, png_word + big_endian_at(bytes, first_chunk));
  return chunk.starts_with(notes_chunk) ? split(chunk.substr(notes_chunk.size()), ";") : std::vector<std::string>();
}

bool is_jpeg(std::string_view bytes) { return bytes.starts_with("\xFF\xD8"); }

/// OpenCV fills the missing part of a JPEG with gray, without a word.
bool is_cut_jpeg(std::string_view bytes) {
  const auto end = bytes.rfind("\xFF\xD9");
  return is_jpeg(bytes) && (end == std::string_view::npos || end < bytes.rfind("\xFF\xDA"));
}

/// The depth that a PGM or PPM states through its largest value.
std::optional<int> stated_depth(std::string_view bytes) {
  if (!bytes.starts_with("P5") && !bytes.starts_with("P6")) return std::nullopt;
  std::vector<std::string> words;
  for (const auto line : lines_of(bytes.substr(0, 1024))) {
    for (auto& word : split(line.substr(0, line.find('#')), " \t")) words.push_back(std::move(word));
  }
  const auto largest = words.size() > 3 ? parse_number(words[3]) : std::nullopt;
  if (!largest || !(*largest >= 1 && *largest < 65535) || *largest == 255) return std::nullopt;
  return static_cast<int>(std::bit_width(static_cast<unsigned>(*largest)));
}

/// Of the formats whose small files can unpack to huge pictures.
std::optional<std::array<double, 2>> stated_size(std::string_view bytes, const TiffSummary& tiff) {
  if (tiff.pages > 0) return std::array<double, 2>{1.0 * tiff.width, 1.0 * tiff.height};
  if (!bytes.starts_with("\x89PNG") || bytes.size() < first_chunk) return std::nullopt;
  return std::array{1.0 * big_endian_at(bytes, png_width_at), 1.0 * big_endian_at(bytes, png_width_at + png_word)};
}

cv::Mat decode(std::string_view bytes, const Path& path) {
  cv::Mat image;
  try {
    if (!bytes.empty() && bytes.size() < INT_MAX && !is_cut_jpeg(bytes)) {
      image = cv::imdecode(cv::_InputArray(bytes.data(), static_cast<int>(bytes.size())),
                           cv::IMREAD_ANYDEPTH | cv::IMREAD_ANYCOLOR | cv::IMREAD_IGNORE_ORIENTATION);
    }
  } catch (const cv::Exception&) {
    throw Error(Fault::reading, path.string(), " states a size past the limit of ", limits::pixels,
                " pixels, or is damaged. Copy it again.");
  }
  if (image.empty()) {
    throw Error(Fault::reading, path.string(),
                " is truncated, damaged, or no PNG, TIFF, PGM, BMP or JPEG image. For a headerless dump, set "
                "pixel-format, width and height.");
  }
  if (image.depth() != CV_8U && image.depth() != CV_16U) {
    throw Error(Fault::reading, path.string(), " does not hold 8- or 16-bit sensor counts. Read it with cubesrc.");
  }
  return image;
}

}  // namespace

PendingFrame open_image(const Path& path) {
  const MappedFile file(path);
  const auto tiff = inspect_tiff(file.bytes(), path);
  if (tiff.pages > 1) {
    throw Error(Fault::reading, path.string(), " has ", tiff.pages,
                " pages. Read a cube with cubesrc, or split frames into files with tiffsplit.");
  }
  if (const auto size = stated_size(file.bytes(), tiff)) check_size((*size)[0], (*size)[1], 1, path.string());
  const auto image = tiff.plain_start ? cv::Mat(static_cast<int>(tiff.height), static_cast<int>(tiff.width),
                                                tiff.bits == 8 ? CV_8U : CV_16U,
                                                const_cast<char*>(file.bytes().data()) + *tiff.plain_start)
                                      : decode(file.bytes(), path);
  const bool deep = image.depth() == CV_16U;
  const bool gray = image.channels() == 1;

  Format format;
  format.width = image.cols;
  format.height = image.rows;
  format.pixels = gray ? (deep ? Pixels::gray16_le : Pixels::gray8) : (deep ? Pixels::rgba64_le : Pixels::rgb);
  format.levels.bit_depth = stated_depth(file.bytes());

  Stamp stamp;
  if (const auto sidecar = read_sidecar(sidecar_of(path))) restore_metadata(*sidecar, format, stamp, sidecar_of(path));
  if (!format.sensor_size) {
    // A PNG without its sidecar has only its notes to tell its history by.
    format.notes = notes_in(file.bytes());
    infer_provenance(format);
  }
  format.mark(&Provenance::lossy, format.provenance.lossy || is_jpeg(file.bytes()) || tiff.lossy);
  validate(format, path.string());
  // The image may lie in the file's own memory.
  return {format,
          [=, kept = file](Frame& frame) {
            cv::Mat to(image.size(), CV_MAKETYPE(image.depth(), layout_of(format.pixels).samples), frame.planes[0],
                       frame.strides[0]);
            if (gray) {
              image.copyTo(to);
            } else {
              cv::cvtColor(image, to, deep ? cv::COLOR_BGR2RGBA : cv::COLOR_BGR2RGB);
            }
          },
          stamp};
}

std::string png_of(const Frame& picture) {
  const auto& format = picture.format;
  std::vector<std::uint8_t> encoded;
  cv::imencode(".png", picture_matrix(picture, true), encoded);
  std::string bytes(encoded.begin(), encoded.end());
  const auto chunk = cat(notes_chunk, join(format.notes, "; "));
  const auto checksum = crc32_z(0, reinterpret_cast<const Bytef*>(chunk.data()), chunk.size());
  if (!format.notes.empty())
    bytes.insert(first_chunk, big_endian(chunk.size() - png_word) + chunk + big_endian(checksum));
  return bytes;
}

}  // namespace spi
