#pragma once

#include "sidelight/testbed/query_plan.hpp"
#include "sidelight/testbed/traffic.hpp"

namespace sidelight {

struct QueryExport {
  testbed::GalleryFiles gallery{};
  // From an earlier export, or another framework. If empty, a victim is trained as `simulate accelerator` trains its
  // first.
  std::filesystem::path victim_file{};
  testbed::VictimOptions victim{};
  testbed::QueryMix queries{};
  // In place of a set to train on.
  std::optional<testbed::Traffic> traffic{};
  std::uint64_t seed = 0;
};

struct ExportedQueries {
  std::filesystem::path folder;
  std::string victim;
  double accuracy;
  std::size_t queries;
  // In the order of the threats.
  std::array<std::size_t, guard::threat_names.entries.size()> by_class{};
};

// Writes a victim, inputs for it in the order in which they are to run, and a manifest that labels them.
ExportedQueries export_queries(const QueryExport& options, const std::filesystem::path& folder, const Runtime& runtime);

}  // namespace sidelight
