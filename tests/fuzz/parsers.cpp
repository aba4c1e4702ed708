// libFuzzer's way into the parsers that are our own. An input's first byte chooses one.
#include <unistd.h>

#include <fstream>

#include "sidelight/leakage/formula.hpp"
#include "sidelight/traces/categories.hpp"
#include "sidelight/traces/derived_tables.hpp"
#include "sidelight/traces/formats/hdf5_reader.hpp"
#include "sidelight/traces/formats/mat.hpp"
#include "sidelight/traces/side_files.hpp"
#include "sidelight/traces/transforms/transform.hpp"

namespace {

using namespace sidelight;
namespace fs = std::filesystem;

// A header may claim rows that only a read would miss, as in an archive.
constexpr std::size_t most_bytes = 1U << 22U;

fs::path saved(std::string_view content, const std::string& extension) {
  const fs::path path = fs::temp_directory_path() / ("sidelight-fuzz-" + std::to_string(::getpid()) + extension);
  std::ofstream(path, std::ios::binary) << content;
  return path;
}

void read_all(const Field& field) {
  if (field.read_text) field.read_text();
  if (field.table && field.table->shape().row_bytes() > 0 &&
      field.table->shape().rows < most_bytes / field.table->shape().row_bytes())
    read_rows(*field.table, 0, field.table->shape().rows);
}

void open_file(const fs::path& path, const ReadOptions& options) {
  const TraceSet traces = open_traces(path, options).all_traces();
  for (const auto* fields : {&traces.fields(), &traces.text_fields()}) {
    for (const auto& [name, field] : *fields) read_all(field);
  }
  if (traces.size() > most_bytes / traces.trace_bytes()) return;
  std::vector<std::byte> rows(traces.size() * traces.trace_bytes());
  traces.read(0, traces.size(), rows);
  read_categories(traces, label_names);
}

void run_formula(std::string_view text) {
  const Formula formula({std::string(text), {{"t", {3, 1, 4}}}}, 5);
  std::vector<std::uint8_t> values(512);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = i < 256 ? i : i * 167;
  std::vector<InputValues> inputs(formula.inputs().size());
  for (std::size_t i = 0; i < inputs.size(); ++i) inputs[i] = {&values[i * 8], 1};
  std::vector<std::uint8_t> labels(256);
  formula.run(inputs, labels);
  if (std::ranges::max(labels) > formula.highest()) std::abort();
}

void parse(char parser, std::string_view content) {
  const std::string extension = content.starts_with("A") ? ".trs" : ".dat";
  const fs::path path = saved(content, extension);
  // These belong to libraries.
  if (content.starts_with(mat_signature) || is_hdf5(path)) return;
  switch (parser) {
    case 't': return open_file(path, {.guess = true});
    case 'l': return open_file(path, {.samples = 5});
    case 's': return read_all(read_side_file(path, "plaintext"));
    case 'b': return static_cast<void>(read_byte_list(path));
    case 'f': return run_formula(content);
    default: {
      const std::string text = describe(parse_transforms(content));
      if (describe(parse_transforms(text)) != text) std::abort();
    }
  }
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  try {
    if (size > 0) parse(data[0], {data + 1, size - 1});
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
