#include "sidelight/workflow/guard/query_folder.hpp"

#include <fmt/format.h>

#include <cmath>

#include "sidelight/core/number_text.hpp"
#include "sidelight/core/text.hpp"
#include "sidelight/core/text_file.hpp"
#include "sidelight/testbed/victim_file.hpp"
#include "sidelight/traces/formats/npy.hpp"

namespace sidelight::query_folder {
namespace {

constexpr std::size_t longest_value = 256;

// Rows may have been sorted in a spreadsheet.
std::vector<std::size_t> places_of(const std::vector<TextValue>& numbers, const std::string& file) {
  std::vector<std::size_t> places;
  std::vector<bool> taken(numbers.size());
  for (const auto& [line, text] : numbers) {
    const double number = exact_number<double>(text).value_or(0);
    if (number != std::floor(number) || number < 1 || number > numbers.size() ||
        taken[static_cast<std::size_t>(number) - 1]) {
      throw Error(file, fmt::format("line {} has the query '{:.40}'; number its {} from 1, each once", line, text,
                                    counted(numbers.size(), "row")));
    }
    taken[places.emplace_back(number - 1)] = true;
  }
  return places;
}

}  // namespace

Manifest read_manifest(const std::filesystem::path& path) {
  const std::string file = (is_directory(path) ? path / manifest_name : path).string();
  auto columns = read_table(file, "query");
  if (!columns.contains("label") || columns["query"].empty())
    throw Error(file, "has no rows under the headings query and label; make one with `sidelight guard queries`");
  const std::vector<std::size_t> places = places_of(columns["query"], file);
  Manifest manifest;
  for (const char* name : {"query", "label", "method", "split", "source", "worked", "answer", "victim"}) {
    for (std::size_t row = 0; auto& [line, text] : columns[name]) {
      if (text.size() > longest_value)
        throw Error(file, fmt::format("line {} has a {} of over {} bytes; shorten it", line, name, longest_value));
      manifest[name].resize(places.size());
      manifest[name][places[row++]] = std::move(text);
    }
  }
  return manifest;
}

testbed::Workload read_workload(const std::filesystem::path& folder) {
  testbed::Workload workload{testbed::load_deployed(folder / victim_name)};
  const auto file = std::make_shared<const InputFile>(folder / inputs_name);
  const std::shared_ptr<const Table> table = npy_source(file).table("inputs");
  const nn::Shape image = workload.victim.front().input;
  if (table->shape().type != NumberType::uint8 || table->shape().width != image.size())
    throw Error(
        file->name(),
        fmt::format("does not hold images of {} bytes, which the victim takes; save them as uint8", image.size()));
  workload.inputs = {file->name(), image, testbed::Pixels(table->shape().rows * image.size())};
  table->read(0, table->shape().rows, std::as_writable_bytes(std::span(workload.inputs.pixels)));
  return workload;
}

}  // namespace sidelight::query_folder
