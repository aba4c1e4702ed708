#pragma once

#include <filesystem>
#include <span>
#include <string_view>

namespace sidelight {

// An output that appears whole or not at all. Write to temporary_path(), then commit(); until then, whatever was at the
// destination stays as it was.
class AtomicFile {
 public:
  // A lasting one is written in a folder named after the destination, and is found there again by the next run.
  explicit AtomicFile(const std::filesystem::path& destination, bool lasting = false);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  const std::filesystem::path& destination() const { return destination_; }
  const std::filesystem::path& temporary_path() const { return temporary_; }
  void write(std::size_t offset, std::span<const std::byte> content);
  // Throws unless the disk has this much room, so that a full one is reported before any work is done.
  void require_space(std::size_t bytes) const;
  // Returns when what was written is on the disk.
  void sync() const;
  void commit();

 private:
  [[noreturn]] void fail(int error_number) const;

  std::filesystem::path destination_;
  std::filesystem::path temporary_;
  bool lasting_;
  int descriptor_ = -1;
};

void write_atomically(const std::filesystem::path& destination, std::string_view content);

}  // namespace sidelight
