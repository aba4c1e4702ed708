#pragma once

#include "sidelight/core/runtime.hpp"
#include "sidelight/model/model.hpp"
#include "sidelight/workflow/known_traces.hpp"

namespace sidelight {

struct Screened {
  KnownTraces traces;
  LeftOut left_out;
};

// Both leave out traces that would hide a leak from the others, and throw if too few remain. They look at neither
// labels nor results, and attack traces are not compared with anything: a wild one can do little harm there.
Screened screen_for_profiling(const KnownTraces& known, const Runtime& runtime);
Screened screen_for_attack(const KnownTraces& known, const Runtime& runtime);
// For an attack that has no samples to look at.
Screened screen_texts(const KnownTraces& known);

}  // namespace sidelight
