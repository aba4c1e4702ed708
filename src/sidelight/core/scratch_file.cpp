#include "sidelight/core/scratch_file.hpp"

#include <unistd.h>

#include <cstdlib>
#include <utility>

#include "sidelight/core/error.hpp"
#include "sidelight/core/text.hpp"

namespace sidelight {

ScratchFile::ScratchFile(std::string source, std::size_t bytes) : source_(std::move(source)), bytes_(bytes) {
  std::error_code failure;
  const std::filesystem::path folder = std::filesystem::temp_directory_path(failure);
  if (failure || std::filesystem::space(folder, failure).available < bytes) fail();
  std::string path = folder / "sidelight-XXXXXX";
  const int descriptor = ::mkstemp(path.data());
  if (descriptor < 0) fail();
  ::unlink(path.c_str());
  handle_.reset(::fdopen(descriptor, "w+b"));
  if (!handle_) fail();
}

void ScratchFile::append(std::span<const std::byte> bytes) {
  written_ += bytes.size();
  if (bytes.empty()) return;
  if (std::fwrite(bytes.data(), 1, bytes.size(), handle_.get()) != bytes.size()) fail();
}

std::shared_ptr<const InputFile> ScratchFile::finish() {
  if (std::fflush(handle_.get()) != 0) fail();
  return std::make_shared<const InputFile>(std::move(handle_), source_);
}

void ScratchFile::fail() const {
  throw Error(source_, "needs temporary space; set TMPDIR to a folder with " +
                           std::string(written_ > bytes_ ? "more than " : "") +
                           with_commas((std::max(bytes_, written_) >> 20U) + 1) + " MB free");
}

}  // namespace sidelight
