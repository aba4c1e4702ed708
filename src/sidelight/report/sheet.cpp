#include "sidelight/report/sheet.hpp"

#include <fmt/format.h>

#include <cmath>

#include "sidelight/core/parallel.hpp"
#include "sidelight/core/text.hpp"
#include "sidelight/report/assets.hpp"

namespace sidelight {
namespace {

constexpr std::size_t most_stretches = 1500;

bool keeps_places(const Transforms& transforms) { return origin_of(transforms, 0).size() == 1; }

}  // namespace

Json curve_of(std::string_view name, std::span<const float> values, const Transforms& transforms) {
  const bool placed = !transforms.empty() && keeps_places(transforms);
  std::string x;
  std::string y;
  const auto add = [&](std::size_t at) {
    fmt::format_to(std::back_inserter(x), "{} ", placed ? origin_of(transforms, at).front() : at);
    fmt::format_to(std::back_inserter(y), "{} ", values[at]);
  };
  const std::size_t stretch = divide_up(values.size(), most_stretches);
  for (std::size_t first = 0; first < values.size(); first += stretch) {
    std::size_t low = first;
    std::size_t high = first;
    for (std::size_t at = first; at < std::min(first + stretch, values.size()); ++at) {
      if (values[at] < values[low] || std::isnan(values[low])) low = at;
      if (values[at] > values[high] || std::isnan(values[high])) high = at;
    }
    add(std::min(low, high));
    if (low != high) add(std::max(low, high));
  }
  // As text, which is several times quicker to write than arrays of JSON.
  return {{"name", name}, {"x", std::move(x)}, {"y", std::move(y)}};
}

std::string axis_of(const Transforms& transforms) {
  if (keeps_places(transforms)) return "Sample";
  return origin_of(transforms, 0).empty() ? "Component" : "Pair of samples";
}

std::string place_of(std::size_t sample, const Transforms& transforms) {
  const std::vector<std::size_t> origin = origin_of(transforms, sample);
  if (origin.size() == 2) return with_commas(origin[0]) + " and " + with_commas(origin[1]);
  return origin.size() == 1 ? with_commas(origin[0]) : "component " + with_commas(sample);
}

void add_place(Json& entry, std::size_t sample, const Transforms& transforms) {
  const std::vector<std::size_t> origin = origin_of(transforms, sample);
  entry["sample"] = origin.size() == 1 ? origin.front() : sample;
  if (origin.size() > 1) entry["samples"] = origin;
}

Json document_of(const SetRecord& set) {
  return {{"file", set.file},
          {"traces", set.traces},
          {"samples", set.samples},
          {"simulated", !set.simulation.empty()},
          {"transforms", describe(set.transforms)},
          {"notes", set.notes}};
}

Page page_of(const Sheet& sheet, const RunRecord& run) {
  const Json values{{"name", sheet.file},
                    {"kind", sheet.kind},
                    {"simulated", sheet.simulated},
                    {"verdict", sheet.verdict},
                    {"sentence", sheet.sentence},
                    {"notes", sheet.notes},
                    {"table", sheet.table},
                    {"headed", sheet.headed},
                    {"caption", sheet.caption},
                    {"command", run.command},
                    {"settings", TextTable{{"Program", describe(run)}}}};
  return {
      assets::sheet_page(), assets::sheet_script(), values, {{"simulated", sheet.simulated}, {"plots", sheet.plots}}};
}

}  // namespace sidelight
