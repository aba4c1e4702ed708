#include "sidelight/traces/formats/npz.hpp"

#include "sidelight/traces/formats/array_choice.hpp"

namespace sidelight {

TraceFile open_npz(const ZipArchive& archive, const ReadOptions& options) {
  std::vector<NpySource> sources;
  std::vector<ArrayEntry> arrays;
  for (const auto& [member, place] : archive.members()) {
    if (!member.ends_with(".npy")) continue;
    sources.push_back(archive.array(member));
    arrays.push_back({std::filesystem::path(member).stem().string(), sources.back().header.dimensions});
  }
  if (arrays.empty()) throw Error(archive.file(), "is an archive without npy arrays; unpack it, and name the folder");
  const ArrayChoice choice = choose_traces(archive.file(), arrays, options);
  TraceSet set(archive.file(), sources[choice.index].table("traces"));
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    const std::string standard = standard_name(arrays[i].name);
    if (i == choice.index || standard == "traces") continue;
    Field field = sources[i].field(standard);
    field.file = archive.file();
    set.add_field(arrays[i].name, std::move(field));
  }
  return {.format = "npz", .traces = std::move(set), .notes = choice.notes};
}

}  // namespace sidelight
