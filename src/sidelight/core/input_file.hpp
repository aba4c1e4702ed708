#pragma once

#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

namespace sidelight {

// With the reason that errno gives.
[[noreturn]] void fail_unreadable(const std::string& name);

// A file read at any offset, from any thread.
class InputFile {
 public:
  struct Closer {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };
  using Handle = std::unique_ptr<std::FILE, Closer>;

  explicit InputFile(const std::filesystem::path& path);
  // Takes over an open file. `name` is what errors call it.
  InputFile(Handle handle, std::string name);

  const std::string& name() const { return name_; }
  std::size_t size() const { return size_; }

  // Both throw if the file ends before the last byte asked for.
  void read(std::size_t offset, std::span<std::byte> into) const;
  std::string read(std::size_t offset, std::size_t count) const;
  // Sets the disk to fetch these bytes, and returns at once.
  void fetch_ahead(std::size_t offset, std::size_t count) const;

 private:
  [[noreturn]] void fail_truncated(std::size_t needed) const;

  Handle handle_;
  std::string name_;
  std::size_t size_ = 0;
};

}  // namespace sidelight
