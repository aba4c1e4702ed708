#include "sidelight/core/atomic_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <string>
#include <system_error>

#include "sidelight/core/error.hpp"

namespace sidelight {

namespace fs = std::filesystem;

AtomicFile::AtomicFile(const fs::path& destination, bool lasting) : destination_(destination), lasting_(lasting) {
  std::error_code unreadable;
  const fs::file_status existing = fs::status(destination, unreadable);
  if (fs::exists(existing)) {
    if (!fs::is_regular_file(existing)) throw Error(destination.string(), "is not a plain file; name a file to write");
    // Renaming would replace a protected file, or a link in place of the file behind it.
    if (::access(destination.c_str(), W_OK) != 0) fail(errno);
    destination_ = fs::canonical(destination);
  }
  temporary_ = lasting ? fs::path(destination_.string() + ".partial") / "sidelight-data"
                       : destination_.parent_path() / (".sidelight-partial-" + std::to_string(std::random_device{}()));
  if (lasting && ::mkdir(temporary_.parent_path().c_str(), 0777) != 0 && errno != EEXIST) fail(errno);
  descriptor_ = ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | (lasting ? 0 : O_EXCL), 0666);
  if (descriptor_ < 0) fail(errno);
  if (fs::exists(existing)) ::fchmod(descriptor_, static_cast<mode_t>(existing.permissions()));
}

AtomicFile::~AtomicFile() {
  ::close(descriptor_);
  if (!lasting_) ::unlink(temporary_.c_str());
}

void AtomicFile::write(std::size_t offset, std::span<const std::byte> content) {
  while (!content.empty()) {
    const ssize_t written = ::pwrite(descriptor_, content.data(), content.size(), static_cast<off_t>(offset));
    if (written < 0) fail(errno);
    content = content.subspan(written);
    offset += written;
  }
}

void AtomicFile::require_space(std::size_t bytes) const {
  if (fs::space(temporary_).available < bytes) fail(ENOSPC);
  // The file system or a quota may limit the size of one file.
  if (::ftruncate(descriptor_, static_cast<off_t>(bytes)) != 0 || ::ftruncate(descriptor_, 0) != 0) fail(errno);
}

void AtomicFile::sync() const {
  if (::fsync(descriptor_) != 0) fail(errno);
}

void AtomicFile::commit() {
  sync();
  if (::rename(temporary_.c_str(), destination_.c_str()) != 0) fail(errno);
}

void AtomicFile::fail(int error_number) const {
  throw Error(destination_.string(), "cannot be written (" + std::generic_category().message(error_number) +
                                         "); choose an existing, writable folder with enough space");
}

void write_atomically(const fs::path& destination, std::string_view content) {
  AtomicFile file(destination);
  file.write(0, std::as_bytes(std::span(content)));
  file.commit();
}

}  // namespace sidelight
