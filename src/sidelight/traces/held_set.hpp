#pragma once

#include "sidelight/core/runtime.hpp"
#include "sidelight/traces/trace_set.hpp"

namespace sidelight {

// Numbers with whatever keeps them.
struct OwnedRows {
  Rows rows;
  std::shared_ptr<const void> owner;
};

// A whole set in memory.
struct HeldSet {
  OwnedRows traces;
  std::map<std::string, OwnedRows> fields{};
  std::map<std::string, std::vector<std::string>> text_fields{};
  std::string description{};
};

// The set must have every row of its table.
HeldSet hold(const TraceSet& traces, const Runtime& runtime);

}  // namespace sidelight
