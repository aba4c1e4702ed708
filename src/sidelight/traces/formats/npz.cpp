#include "sidelight/traces/formats/npz.hpp"

#include <fmt/format.h>
#include <zip.h>

#include <algorithm>
#include <vector>

#include "sidelight/core/error.hpp"
#include "sidelight/core/scratch_file.hpp"
#include "sidelight/traces/formats/npy.hpp"

namespace sidelight {
namespace {

[[noreturn]] void fail_damaged(const std::string& file, std::string_view detail) {
  throw Error(file, fmt::format("is a truncated or damaged archive ({}); copy or save it again", detail));
}

// One array in an archive.
class Member {
 public:
  Member(std::shared_ptr<zip_t> archive, std::string file, zip_uint64_t index)
      : archive_(std::move(archive)), file_(std::move(file)) {
    if (zip_stat_index(archive_.get(), index, 0, &entry_) != 0) fail_damaged(file_, zip_strerror(archive_.get()));
  }

  bool is_array() const { return std::string_view(entry_.name).ends_with(".npy"); }
  std::string name() const { return std::filesystem::path(entry_.name).stem().string(); }
  std::size_t size() const { return entry_.size; }
  std::string label() const { return fmt::format("{} (array '{}')", file_, name()); }

  NpyHeader header() const {
    std::string start(std::min<std::size_t>(entry_.size, max_npy_header), '\0');
    start.resize(read(open().get(), start));
    return parse_npy_header(label(), start);
  }

  std::shared_ptr<const Table> table(std::string_view standard) const {
    return npy_table(label(), standard, header(), entry_.size, [self = *this] { return self.unpack(); });
  }

  Field field(std::string_view standard) const {
    Field opened = npy_field(label(), standard, header(), entry_.size, [self = *this] { return self.unpack(); });
    opened.file = file_;
    return opened;
  }

 private:
  using Stream = std::unique_ptr<zip_file_t, decltype(&zip_fclose)>;

  Stream open() const {
    Stream stream(zip_fopen_index(archive_.get(), entry_.index, 0), &zip_fclose);
    if (!stream) fail_damaged(file_, zip_strerror(archive_.get()));
    return stream;
  }

  std::size_t read(zip_file_t* stream, std::span<char> into) const {
    const zip_int64_t count = zip_fread(stream, into.data(), into.size());
    if (count < 0) fail_damaged(file_, zip_file_strerror(stream));
    return count;
  }

  // Training reads rows in any order, which a compressed stream cannot give. Unpacking also verifies the checksum.
  std::shared_ptr<const InputFile> unpack() const {
    ScratchFile copy(label(), entry_.size);
    const Stream stream = open();
    std::vector<char> chunk(1U << 20U);
    while (const std::size_t count = read(stream.get(), chunk)) {
      copy.append(std::as_bytes(std::span(chunk).first(count)));
    }
    return copy.finish();
  }

  std::shared_ptr<zip_t> archive_;
  std::string file_;
  zip_stat_t entry_{};
};

std::vector<Member> list_arrays(const std::string& file) {
  int code = 0;
  zip_t* opened = zip_open(file.c_str(), ZIP_RDONLY, &code);
  if (opened == nullptr) fail_damaged(file, "its index is missing");
  const std::shared_ptr<zip_t> archive(opened, &zip_discard);
  std::vector<Member> arrays;
  for (zip_int64_t i = 0; i < zip_get_num_entries(opened, 0); ++i) {
    if (Member member(archive, file, i); member.is_array()) arrays.push_back(std::move(member));
  }
  return arrays;
}

}  // namespace

TraceFile open_npz(const std::filesystem::path& path) {
  std::vector<Member> arrays = list_arrays(path.string());
  // The standard name, or else the largest of the others, since `samples` may also be a count or a time axis.
  const auto claim = [&](const Member& array) -> std::size_t {
    if (array.name() == "traces" || arrays.size() == 1) return SIZE_MAX;
    return standard_name(array.name()) == "traces" ? array.size() : 0;
  };
  const auto traces = std::ranges::max_element(arrays, {}, claim);
  if (traces == arrays.end() || claim(*traces) == 0) {
    throw Error(path.string(), "has no array named 'traces'; save it with numpy.savez(file, traces=…, plaintext=…)");
  }
  TraceSet set(path.string(), traces->table("traces"));
  arrays.erase(traces);
  for (const Member& array : arrays) {
    const std::string standard = standard_name(array.name());
    if (standard == "traces") continue;
    set.add_field(array.name(), array.field(standard));
  }
  return {"npz", std::move(set)};
}

}  // namespace sidelight
