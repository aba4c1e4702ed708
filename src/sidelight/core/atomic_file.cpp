#include "sidelight/core/atomic_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <random>
#include <string>
#include <system_error>

#include "sidelight/core/error.hpp"
#include "sidelight/core/hash.hpp"

namespace sidelight {

namespace fs = std::filesystem;

namespace {

// Whether the open file is still at its path, and is now ours alone until it closes.
bool claim(int descriptor, const fs::path& path) {
  struct flock whole{.l_type = F_WRLCK};
  struct stat opened{};
  struct stat named{};
  return ::fcntl(descriptor, F_OFD_SETLK, &whole) == 0 && ::fstat(descriptor, &opened) == 0 &&
         ::lstat(path.c_str(), &named) == 0 && opened.st_ino == named.st_ino;
}

int create(const fs::path& path) { return ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666); }

// Names the files that are being moved into place before this one.
fs::path journal_of(const fs::path& temporary) { return temporary.string() + "-after"; }

// Tells a file from another that has since been given its name.
std::string stamp_of(const fs::path& path) {
  std::error_code missing;
  return std::to_string(fs::file_size(path, missing)) + "@" +
         std::to_string(fs::last_write_time(path, missing).time_since_epoch().count());
}

void abandon(const fs::path& temporary) {
  std::ifstream journal(journal_of(temporary));
  std::string stamp;
  for (fs::path other; journal >> stamp >> other;) {
    other = temporary.parent_path() / other;
    if (stamp_of(other) == stamp) ::unlink(other.c_str());
  }
  ::unlink(temporary.c_str());
  ::unlink(journal_of(temporary).c_str());
}

// The name follows from the destination, so that what a killed run left is found and removed. A run that is alive holds
// its own, and another then takes a name at random.
std::pair<fs::path, int> create_temporary(const fs::path& destination) {
  const auto named = [&](std::uint64_t number) {
    return destination.parent_path() / (".sidelight-partial-" + std::to_string(number));
  };
  const fs::path usual = named(hash_of(destination.filename().string()));
  if (const int left = ::open(usual.c_str(), O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC); left >= 0) {
    if (claim(left, usual)) abandon(usual);
    ::close(left);
  } else {
    // A journal alone is of a set that was finished.
    ::unlink(journal_of(usual).c_str());
  }
  if (const int own = create(usual); own >= 0) {
    if (claim(own, usual)) return {usual, own};
    ::close(own);
  }
  const fs::path other = named(std::random_device{}());
  return {other, create(other)};
}

}  // namespace

AtomicFile::AtomicFile(const fs::path& destination, bool lasting) : destination_(destination), lasting_(lasting) {
  std::error_code unreadable;
  const fs::file_status existing = fs::status(destination, unreadable);
  if (fs::exists(existing)) {
    if (!fs::is_regular_file(existing)) throw Error(destination.string(), "is not a plain file; name a file to write");
    // Renaming would replace a protected file, or a link in place of the file behind it.
    if (::access(destination.c_str(), W_OK) != 0) fail(errno);
    destination_ = fs::canonical(destination);
  }
  if (lasting) {
    temporary_ = fs::path(destination_.string() + ".partial") / "sidelight-data";
    if (::mkdir(temporary_.parent_path().c_str(), 0777) != 0 && errno != EEXIST) fail(errno);
    descriptor_ = ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  } else {
    std::tie(temporary_, descriptor_) = create_temporary(destination_);
  }
  if (descriptor_ < 0) fail(errno);
  if (fs::exists(existing)) ::fchmod(descriptor_, static_cast<mode_t>(existing.permissions()));
}

AtomicFile::~AtomicFile() {
  if (!lasting_) abandon(temporary_);
  ::close(descriptor_);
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
  move_into_place();
}

void AtomicFile::commit_after(std::span<AtomicFile* const> others) {
  std::ofstream journal(journal_of(temporary_));
  for (const AtomicFile* other : others) {
    other->sync();
    journal << stamp_of(other->temporary_) << ' '
            << fs::proximate(fs::absolute(other->destination_), fs::absolute(temporary_).parent_path()) << '\n';
  }
  journal.close();
  if (!journal) fail(errno);
  sync();
  for (AtomicFile* other : others) other->move_into_place();
  move_into_place();
  ::unlink(journal_of(temporary_).c_str());
}

void AtomicFile::move_into_place() {
  if (::rename(temporary_.c_str(), destination_.c_str()) != 0) fail(errno);
  // That name may now be another run's.
  lasting_ = true;
}

void AtomicFile::fail(int error_number) const {
  throw Error(destination_.string(), "cannot be written (" + std::generic_category().message(error_number) +
                                         "); choose an existing, writable folder with enough space");
}

void write_atomically(const fs::path& destination, std::string_view content) {
  AtomicFile file(destination);
  file.write(0, content);
  file.commit();
}

}  // namespace sidelight
