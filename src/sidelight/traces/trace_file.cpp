#include "sidelight/traces/trace_file.hpp"

#include <algorithm>

#include "sidelight/core/error.hpp"
#include "sidelight/core/input_file.hpp"
#include "sidelight/traces/formats/hdf5_reader.hpp"
#include "sidelight/traces/formats/mat.hpp"
#include "sidelight/traces/formats/npy.hpp"
#include "sidelight/traces/formats/npz.hpp"
#include "sidelight/traces/formats/trs.hpp"

namespace sidelight {
namespace {

constexpr std::string_view zip_signature = "PK";

std::string first_bytes(const InputFile& file) { return file.read(0, std::min<std::size_t>(file.size(), 8)); }

TraceFile open_by_content(const std::filesystem::path& path) {
  const auto file = std::make_shared<const InputFile>(path);
  if (file->size() == 0) throw Error(file->name(), "is empty; check that the capture was saved and closed");
  const std::string start = first_bytes(*file);
  if (start.starts_with(npy_signature)) return {"npy", TraceSet(file->name(), open_npy(file))};
  if (start.starts_with(zip_signature)) return open_npz(path);
  if (start.starts_with(mat_signature)) return open_mat(path);
  if (is_hdf5(path)) return open_hdf5(path);
  if (lower_case(path.extension().string()) == ".mat") return open_mat(path);
  if (looks_like_trs(*file) || lower_case(path.extension().string()) == ".trs") return open_trs(file);
  throw Error(file->name(),
              "is not in a format that Sidelight reads; save it as HDF5 (ASCAD or ETS), TRS, MAT, npy or npz");
}

}  // namespace

bool looks_like_traces(const std::filesystem::path& path) {
  const InputFile file(path);
  const std::string start = first_bytes(file);
  return start.starts_with(npy_signature) || start.starts_with(zip_signature) || start.starts_with(mat_signature) ||
         is_hdf5(path) || looks_like_trs(file);
}

TraceFile open_traces(const std::filesystem::path& path, const SideFiles& side_files) {
  TraceFile opened = open_by_content(path);
  for (const auto& [name, side] :
       {std::pair{"plaintext", side_files.plaintexts}, std::pair{"ciphertext", side_files.ciphertexts},
        std::pair{"key", side_files.keys}}) {
    if (side.empty()) continue;
    if (opened.attack_traces) {
      throw Error(path.string(),
                  "has separate profiling and attack groups, which one side file cannot describe; "
                  "put each group's " +
                      std::string(name) + "s in its metadata");
    }
    opened.traces.add_field(name, {open_npy(std::make_shared<const InputFile>(side), name), side.string()});
  }
  opened.traces.check_fields();
  if (opened.attack_traces) opened.attack_traces->check_fields();
  return opened;
}

}  // namespace sidelight
