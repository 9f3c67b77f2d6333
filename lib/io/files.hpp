#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "base/error.hpp"

struct _GMappedFile;  // NOLINT(bugprone-reserved-identifier): GLib's name

namespace spi {

using Path = std::filesystem::path;

/// The lower-case extension, with its dot.
std::string extension_of(const Path& path);

/// A whole file's bytes, read as they are touched.
class MappedFile {
 public:
  explicit MappedFile(const Path& path);
  std::string_view bytes() const;

 private:
  std::shared_ptr<_GMappedFile> file_;
};

/// A text file without its byte-order mark.
std::string read_text(const Path& path);

/// The CRC-32 of a file.
std::uint32_t checksum_of(const Path& path);

/// Refuses a path that is taken, unless it may be overwritten, or whose folder is missing.
void check_writable(const Path& path, bool overwrite);

/// A file that appears under its name only when `commit` is called.
class NewFile {
 public:
  NewFile(Path path, bool overwrite);
  NewFile(const NewFile&) = delete;
  NewFile& operator=(const NewFile&) = delete;
  ~NewFile();

  void write(std::string_view bytes);
  int descriptor() const { return descriptor_; }
  void commit();
  /// Gives it its name, and keeps it open.
  void reveal();

  /// Throws the error that `errno` describes.
  [[noreturn]] void fail() const;

 private:
  Path path_;
  bool overwrite_;
  std::string temporary_;
  int descriptor_;
};

void write_file(const Path& path, std::string_view bytes, bool overwrite);

/// A file that grows by whole records: one that cannot be written is taken back.
class GrowingFile {
 public:
  /// It appears with its first record.
  GrowingFile(const Path& path, std::string_view first_record, bool overwrite);
  void append(std::string_view record);

 private:
  NewFile file_;
  std::int64_t length_ = 0;
};

/// Runs `work`, and puts the file's name before its errors.
template <class Work>
auto about_file(const Path& path, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    throw Error(error.fault(), path.string(), ": ", error.what());
  }
}

}  // namespace spi
