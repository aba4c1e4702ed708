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
  void write(std::size_t offset, std::string_view text) { write(offset, std::as_bytes(std::span(text))); }
  // Throws unless the disk has this much room, so that a full one is reported before any work is done.
  void require_space(std::size_t bytes) const;
  // Returns when what was written is on the disk.
  void sync() const;
  void commit();
  // For files that belong together. This one appears last, so a set that has it is whole. If it never does, the others
  // are removed: at once, or after a kill by the next AtomicFile for this destination.
  void commit_after(std::span<AtomicFile* const> others);

 private:
  void move_into_place();
  [[noreturn]] void fail(int error_number) const;

  std::filesystem::path destination_;
  std::filesystem::path temporary_;
  bool lasting_;
  int descriptor_ = -1;
};

void write_atomically(const std::filesystem::path& destination, std::string_view content);

}  // namespace sidelight
