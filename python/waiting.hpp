#pragma once

#include <nanobind/nanobind.h>

#include "sidelight/core/runtime.hpp"

// Long work, as seen from Python.
namespace sidelight::python {

namespace nb = nanobind;

// Runs the work on a thread of its own, without the GIL. Meanwhile the caller hears signals, and calls
// progress(stage, done) unless that is None. If either raises, the work is stopped and cleans up first.
//
// OpenMP's threads end with that one, so the process may fork afterwards.
void run_watched(Runtime runtime, nb::handle progress, const std::function<void(const Runtime&)>& work);

// outcomes(jobs) must yield (place, outcome) for each, and None now and then while it waits. It must outlive the
// cluster.
Cluster cluster_of(nb::handle outcomes, const std::atomic<bool>& stop_requested);

}  // namespace sidelight::python
