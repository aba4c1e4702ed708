#include "sidelight/traces/trace_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sidelight/core/lines.hpp"
#include "sidelight/traces/derived_tables.hpp"
#include "sidelight/traces/flat_file.hpp"
#include "sidelight/traces/formats/chipwhisperer.hpp"
#include "sidelight/traces/formats/companions.hpp"
#include "sidelight/traces/formats/hdf5_reader.hpp"
#include "sidelight/traces/formats/lecroy.hpp"
#include "sidelight/traces/formats/mat.hpp"
#include "sidelight/traces/formats/npy.hpp"
#include "sidelight/traces/formats/npz.hpp"
#include "sidelight/traces/formats/raw_binary.hpp"
#include "sidelight/traces/formats/series.hpp"
#include "sidelight/traces/formats/text_traces.hpp"
#include "sidelight/traces/formats/trs.hpp"
#include "sidelight/traces/set_joiner.hpp"
#include "sidelight/traces/side_files.hpp"

namespace sidelight {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view zip_signature = "PK\3\4";

std::string first_bytes(const InputFile& file) { return file.read(0, std::min<std::size_t>(file.size(), 8)); }

TraceFile open_zip(const fs::path& path, const ReadOptions& options) {
  const ZipArchive archive(path.string());
  return holds_project(archive) ? open_project(archive) : open_npz(archive, options);
}

TraceFile open_held(const std::string& name, const HeldArray& held) {
  if (!held.values.table) throw Error(name, "holds text; give an array of numbers, with a row for each trace");
  TraceFile file{"array", TraceSet(name, held.values.table)};
  take_description(held.description, file);
  file.simulation = held.simulation;
  for (const auto& [field_name, field] : held.fields) file.traces.add_field(field_name, field);
  return file;
}

TraceFile open_by_content(const fs::path& path, const ReadOptions& options, const Runtime& runtime) {
  if (options.held.contains(path)) return open_held(path.string(), options.held.at(path));
  const auto file = std::make_shared<const InputFile>(path);
  if (file->size() == 0) throw Error(file->name(), "is empty; check that the capture was saved and closed");
  const std::string start = first_bytes(*file);
  const std::string extension = lower_case(path.extension().string());
  if (options.raw) {
    if (start.starts_with(npy_signature) || start.starts_with(mat_signature) || is_hdf5(path))
      throw Error(file->name(), "has a header that gives its type; leave out --dtype");
    return open_raw_binary(file, options);
  }
  if (start.starts_with(npy_signature)) return {"npy", TraceSet(file->name(), npy_source(file).table("traces"))};
  if (start.starts_with(zip_signature)) return open_zip(path, options);
  if (start.starts_with(mat_signature)) return open_mat(path, options);
  if (looks_like_lecroy(*file)) return open_lecroy(file);
  if (extension == ".cwp") return open_project(path);
  if (extension == ".csv" || extension == ".txt" || extension == ".tsv" || is_text(*file))
    return open_text(*file, options, runtime);
  if (is_hdf5(path)) return open_hdf5(path, options);
  if (extension == ".mat") return open_mat(path, options);
  if (looks_like_trs(*file) || extension == ".trs") return open_trs(file);
  throw Error(
      file->name(),
      "is not in a format that Sidelight reads; if it is bare samples, give --dtype and --samples, or else save "
      "it as HDF5, TRS, MAT, npy or CSV");
}

}  // namespace

TraceSet TraceFile::all_traces() const {
  return attack_traces ? joined_groups(traces, *attack_traces, attack_group_field) : traces;
}

std::vector<std::uint32_t> traces_that_chose_nothing(const TraceSet& traces) {
  const ByteRows marks = traces.read_bytes(chose_points_field);
  std::vector<std::uint32_t> indexes;
  for (std::uint32_t i = 0; i < traces.size(); ++i) {
    if (marks.empty() || marks.row(i).front() == 0) indexes.push_back(i);
  }
  return indexes;
}

bool any_chose_points(const TraceSet& traces) {
  return std::ranges::count(traces.read_bytes(chose_points_field).bytes, 1) > 0;
}

bool looks_like_traces(const fs::path& path) {
  const InputFile file(path);
  const std::string start = first_bytes(file);
  return start.starts_with(npy_signature) || start.starts_with(zip_signature) || start.starts_with(mat_signature) ||
         is_hdf5(path) || looks_like_trs(file) || looks_like_lecroy(file);
}

TraceFile open_trace_file(const fs::path& path, const ReadOptions& options, const Runtime& runtime) {
  TraceFile opened = open_by_content(path, options, runtime);
  opened.sources.push_back(path);
  if (opened.format == "npy") add_companions(opened, path);
  for (TraceSet* set : {&opened.traces, opened.attack_traces ? &*opened.attack_traces : nullptr}) {
    if (set == nullptr) continue;
    restore_lone_text(*set);
    orient(*set, options.transpose && opened.format != text_channels_format);
    if (options.samples && *options.samples != set->samples())
      *set = set->with_samples(resized(set->table(), *options.samples));
  }
  return opened;
}

TraceFile open_traces(const fs::path& path, const ReadOptions& options, const Runtime& runtime) {
  if (options.skip > 0 && !options.raw) throw UsageError("--skip is for bare samples; add --dtype");
  const Listing listing = options.held.contains(path) ? Listing{{path}} : list_files(path, options);
  TraceFile opened = listing.files.size() == 1 ? open_trace_file(listing.files.front(), options, runtime)
                                               : open_series(path.string(), listing.files, options, runtime);

  opened.notes.insert(opened.notes.end(), listing.notes.begin(), listing.notes.end());
  // Until the groups are parted, such fields go by other names.
  if (has_fields_of_one_group(opened.traces)) restore_groups(opened);
  add_side_files(opened, listing.side_files, options);
  restore_groups(opened);
  if (!opened.history.empty())
    opened.notes.push_back(fmt::format("The stored traces have been through {:.200}.", opened.history));
  return opened;
}

}  // namespace sidelight
