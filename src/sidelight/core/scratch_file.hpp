#pragma once

#include <memory>
#include <span>
#include <string>

#include "sidelight/core/input_file.hpp"

namespace sidelight {

// An unpacked copy of part of a file. It lies in TMPDIR without a name, so it is gone however the program ends.
class ScratchFile {
 public:
  // `source` is what errors call it, and `bytes` is the room that it will need, if that is known.
  ScratchFile(std::string source, std::size_t bytes);

  void append(std::span<const std::byte> bytes);
  std::shared_ptr<const InputFile> finish();

 private:
  [[noreturn]] void fail() const;

  std::string source_;
  std::size_t bytes_;
  std::size_t written_ = 0;
  InputFile::Handle handle_;
};

}  // namespace sidelight
