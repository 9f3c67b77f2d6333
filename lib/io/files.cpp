#include "io/files.hpp"

#include <fcntl.h>
#include <glib.h>
#include <unistd.h>

#include <zlib.h>
#include <cerrno>
#include <cstdio>
#include <utility>

#include "base/text.hpp"

namespace spi {
namespace {

constexpr std::size_t largest_text = 256 << 20;

[[noreturn]] void refuse_existing(const Path& path) {
  throw Error(Fault::writing, path.string(),
              " exists already. Choose another name, or set overwrite=true (--overwrite for gst-spi).");
}

int rename_unless_taken(const char* from, const char* to) {
  if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0) return 0;
  if (errno != EINVAL && errno != ENOSYS) return -1;
  // Network file systems lack the flag.
  if (access(to, F_OK) != 0) return std::rename(from, to);
  errno = EEXIST;
  return -1;
}

}  // namespace

std::string extension_of(const Path& path) { return lower(path.extension().string()); }

MappedFile::MappedFile(const Path& path) {
  std::error_code ignored;
  if (!is_regular_file(path, ignored)) {
    throw Error(Fault::reading, path.string(), exists(path, ignored) ? " is not a file" : " does not exist",
                ". Check the path.");
  }
  g_autoptr(GError) error = nullptr;
  GMappedFile* file = g_mapped_file_new(path.c_str(), FALSE, &error);
  if (!file) throw Error(Fault::reading, error->message, ".");
  file_.reset(file, g_mapped_file_unref);
}

std::string_view MappedFile::bytes() const {
  return {g_mapped_file_get_contents(file_.get()), g_mapped_file_get_length(file_.get())};
}

std::string read_text(const Path& path) {
  const MappedFile file(path);
  auto text = file.bytes();
  if (text.size() > largest_text) {
    throw Error(Fault::reading, path.string(), " is past the limit of ", largest_text >> 20, " MiB for a text file.");
  }
  if (text.find('\0') != std::string_view::npos) {
    throw Error(Fault::reading, path.string(), " is not UTF-8 text. If it is UTF-16, save it as UTF-8.");
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  return std::string(text);
}

void check_writable(const Path& path, bool overwrite) {
  std::error_code ignored;
  if (!overwrite && exists(symlink_status(path, ignored))) refuse_existing(path);
  if (path.has_parent_path() && !is_directory(path.parent_path(), ignored)) {
    throw Error(Fault::writing, "Cannot write ", path.string(), ": its folder does not exist. Create it first.");
  }
}

NewFile::NewFile(Path path, bool overwrite)
    : path_(std::move(path)),
      overwrite_(overwrite),
      temporary_((path_.parent_path() / cat(".", path_.filename().string(), ".XXXXXX.part")).string()) {
  check_writable(path_, overwrite_);
  descriptor_ = g_mkstemp_full(temporary_.data(), O_RDWR | O_CLOEXEC, 0666);
  if (descriptor_ < 0) fail();
}

NewFile::~NewFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void NewFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const auto written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail();
    if (written > 0) bytes.remove_prefix(written);
  }
}

void NewFile::commit() {
  if (close(std::exchange(descriptor_, -1)) != 0) fail();
  reveal();
}

void NewFile::reveal() {
  if ((overwrite_ ? std::rename : rename_unless_taken)(temporary_.c_str(), path_.c_str()) != 0) fail();
  temporary_.clear();
}

void NewFile::fail() const {
  const int cause = errno;
  if (cause == EEXIST) refuse_existing(path_);
  const bool full = cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
  throw Error(Fault::writing, "Cannot write ", path_.string(), ": ", g_strerror(cause),
              full ? ". The disk is full: free some space or write elsewhere. Earlier frames are intact." : ".");
}

void write_file(const Path& path, std::string_view bytes, bool overwrite) {
  NewFile file(path, overwrite);
  file.write(bytes);
  file.commit();
}

GrowingFile::GrowingFile(const Path& path, std::string_view first_record, bool overwrite) : file_(path, overwrite) {
  append(first_record);
  file_.reveal();
}

void GrowingFile::append(std::string_view record) {
  try {
    file_.write(record);
  } catch (const Error&) {
    if (ftruncate(file_.descriptor(), length_) != 0) file_.fail();
    throw;
  }
  length_ += std::ssize(record);
}

std::uint32_t checksum_of(const Path& path) {
  const MappedFile file(path);
  return crc32_z(0, reinterpret_cast<const Bytef*>(file.bytes().data()), file.bytes().size());
}

}  // namespace spi
