#pragma once

#include "sidelight/workflow/classical/examined_set.hpp"

// A test's options as JSON, with whole paths, for another machine.
namespace sidelight {

// Without the aim and the transforms. Throws for arrays in memory.
Json to_json(const TraceInput& input, const TestOptions& options);
TraceInput input_from(const Json& json);
TestOptions options_from(const Json& json);

Json to_json(const Aim& aim);
Aim aim_from(const Json& json);

}  // namespace sidelight
