#pragma once

#include <future>

namespace sidelight::python {

// Starts the task on another thread, which then stands by for a while. OpenMP keeps a team for each thread, and a new
// team takes longer to start than a small call takes.
std::future<void> start_aside(std::packaged_task<void()> task);

}  // namespace sidelight::python
