#pragma once

#include <vector>

#include "sidelight/model/model.hpp"
#include "sidelight/workflow/known_traces.hpp"

// Recognises traces that a model was profiled on, whatever file or number type they come in.
namespace sidelight {

// Those of up to 2,048 traces, evenly spaced from the first to the last.
std::vector<std::uint64_t> take_fingerprints(const KnownTraces& known, const Runtime& runtime);

// Whether a set starts with the model's profiling traces and has others after them.
bool continues_profiling(const Model& model, const KnownTraces& known);

// Whether any of the traces has one of these fingerprints.
bool has_any_of(std::vector<std::uint64_t> fingerprints, const KnownTraces& known, TraceStream& traces);

}  // namespace sidelight
