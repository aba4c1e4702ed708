#include "sidelight/core/input_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "sidelight/core/error.hpp"

namespace sidelight {

void fail_unreadable(const std::string& name) {
  throw Error(name,
              "cannot be read (" + std::generic_category().message(errno) + "); check the path and its permissions");
}

namespace {

InputFile::Handle open_plain_file(const std::filesystem::path& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) fail_unreadable(path.string());
  if (!S_ISREG(status.st_mode)) throw Error(path.string(), "is a folder, pipe or device; name a plain file");
  InputFile::Handle handle(std::fopen(path.c_str(), "rbe"));
  if (!handle) fail_unreadable(path.string());
  return handle;
}

}  // namespace

InputFile::InputFile(const std::filesystem::path& path) : InputFile(open_plain_file(path), path.string()) {}

InputFile::InputFile(Handle handle, std::string name) : handle_(std::move(handle)), name_(std::move(name)) {
  struct stat status{};
  if (::fstat(::fileno(handle_.get()), &status) != 0) fail_unreadable(name_);
  size_ = status.st_size;
}

void InputFile::read(std::size_t offset, std::span<std::byte> into) const {
  while (!into.empty()) {
    const ssize_t count = ::pread(::fileno(handle_.get()), into.data(), into.size(), static_cast<off_t>(offset));
    if (count < 0) fail_unreadable(name_);
    if (count == 0) fail_truncated(offset + into.size());
    into = into.subspan(count);
    offset += count;
  }
}

std::string InputFile::read(std::size_t offset, std::size_t count) const {
  if (offset > size_ || count > size_ - offset) fail_truncated(offset + count);
  std::string bytes(count, '\0');
  read(offset, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

void InputFile::fetch_ahead(std::size_t offset, std::size_t count) const {
  // Linux cuts one request down to the device's read-ahead, which may be as little as this.
  constexpr std::size_t piece = std::size_t{128} << 10U;
  for (std::size_t at = offset; at < offset + count; at += piece)
    ::posix_fadvise(::fileno(handle_.get()), static_cast<off_t>(at), piece, POSIX_FADV_WILLNEED);
}

void InputFile::fail_truncated(std::size_t needed) const {
  throw Error(name_, "is truncated: it should have at least " + std::to_string(needed) + " bytes and has " +
                         std::to_string(size_) + "; copy or export it again");
}

}  // namespace sidelight
