#include "sidelight/traces/formats/zip_archive.hpp"

#include <fmt/format.h>
#include <zip.h>

#include "sidelight/core/error.hpp"
#include "sidelight/core/scratch_file.hpp"

namespace sidelight {
namespace {

[[noreturn]] void fail_damaged(const std::string& file, std::string_view detail) {
  throw Error(file, fmt::format("is a truncated or damaged archive ({}); copy or save it again", detail));
}

}  // namespace

struct ZipArchive::Handle {
  std::string file;
  std::unique_ptr<zip_t, decltype(&zip_discard)> archive{nullptr, &zip_discard};
  // libzip serves one thread at a time.
  std::mutex turn;

  std::size_t size_of(std::size_t index) {
    const std::scoped_lock lock(turn);
    zip_stat_t entry{};
    if (zip_stat_index(archive.get(), index, 0, &entry) != 0) fail_damaged(file, zip_strerror(archive.get()));
    return entry.size;
  }

  // Reading to the end verifies the checksum.
  void each_piece(std::size_t index, std::size_t piece, const std::function<bool(std::string_view)>& take) {
    const std::scoped_lock lock(turn);
    zip_file_t* stream = zip_fopen_index(archive.get(), index, 0);
    if (stream == nullptr) fail_damaged(file, zip_strerror(archive.get()));
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> closer(stream, &zip_fclose);
    for (std::string buffer(piece, '\0');;) {
      const zip_int64_t count = zip_fread(stream, buffer.data(), buffer.size());
      if (count < 0) fail_damaged(file, zip_file_strerror(stream));
      if (count == 0 || !take(std::string_view(buffer).substr(0, count))) return;
    }
  }
};

ZipArchive::ZipArchive(std::string file) : file_(std::move(file)), handle_(std::make_shared<Handle>()) {
  int code = 0;
  handle_->file = file_;
  zip_t* archive = zip_open(file_.c_str(), ZIP_RDONLY, &code);
  if (archive == nullptr) fail_damaged(file_, "its index is missing");
  handle_->archive.reset(archive);
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive, 0); ++i) {
    const char* name = zip_get_name(archive, i, 0);
    if (name != nullptr && !std::string_view(name).starts_with("__MACOSX/")) members_[name] = i;
  }
}

std::string ZipArchive::read(const std::string& member, std::size_t most) const {
  std::string start;
  handle_->each_piece(members_.at(member), most, [&](std::string_view piece) {
    start = piece;
    return false;
  });
  return start;
}

NpySource ZipArchive::array(const std::string& member) const {
  const std::string label = fmt::format("{} (array '{}')", file_, std::filesystem::path(member).stem().string());
  const std::size_t index = members_.at(member);
  const std::size_t size = handle_->size_of(index);
  // Training reads rows in any order, which a compressed stream cannot give.
  const auto unpack = [=, handle = handle_] {
    ScratchFile copy(label, size);
    handle->each_piece(index, 1U << 20U, [&](std::string_view piece) {
      copy.append(std::as_bytes(std::span(piece)));
      return true;
    });
    return copy.finish();
  };
  return {label, parse_npy_header(label, read(member, max_npy_header)), size, unpack};
}

}  // namespace sidelight
