#pragma once

#include <filesystem>
#include <functional>
#include <span>

#include "sidelight/core/atomic_file.hpp"
#include "sidelight/model/json.hpp"

namespace HighFive {  // NOLINT(readability-identifier-naming)
class File;
}

// What all kinds of model file share: one HDF5 file with a manifest and flat arrays, each with a checksum.
namespace sidelight {

struct ArchiveKind {
  const char* name;
  int format_version;
  // The command that makes one.
  const char* made_by;
};

// Arrays may be of float, double, integers of 8 or 32 bits or std::uint64_t, and may not be empty. For a job that
// travels, they go into a JSON object in place of a file.
class ArchiveWriter {
 public:
  explicit ArchiveWriter(HighFive::File& file) : file_(&file) {}
  explicit ArchiveWriter(Json* arrays) : arrays_(arrays) {}

  template <typename T>
  void write(const std::string& path, const std::vector<T>& values);

 private:
  HighFive::File* file_ = nullptr;
  Json* arrays_ = nullptr;
};

class ArchiveReader {
 public:
  ArchiveReader(const HighFive::File& file, const ArchiveKind& kind) : file_(&file), kind_(kind) {}
  explicit ArchiveReader(const Json* arrays) : arrays_(arrays), kind_{"job", 0, "the command"} {}

  template <typename T>
  std::vector<T> read(const std::string& path) const;
  [[noreturn]] void fail_damaged(std::string_view detail) const;

 private:
  const HighFive::File* file_ = nullptr;
  const Json* arrays_ = nullptr;
  ArchiveKind kind_;
};

// `fill` writes the arrays, and returns the manifest.
void write_archive(AtomicFile& output, const ArchiveKind& kind, const std::function<Json(ArchiveWriter&)>& fill);
void save_archive(const std::filesystem::path& path, const ArchiveKind& kind,
                  const std::function<Json(ArchiveWriter&)>& fill);

// Refuses a damaged file, another kind, and a later format.
void load_archive(const std::filesystem::path& path, const ArchiveKind& kind,
                  const std::function<void(const Json& manifest, const ArchiveReader&)>& take);

}  // namespace sidelight
