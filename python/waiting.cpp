#include "waiting.hpp"

#include <nanobind/stl/string.h>

#include <future>
#include <mutex>

#include "standby.hpp"

namespace sidelight::python {

void run_watched(Runtime runtime, nb::handle progress, const std::function<void(const Runtime&)>& work) {
  std::atomic<bool> stop_requested = false;
  std::mutex telling;
  std::pair<std::string, double> latest;
  runtime.stop_requested = &stop_requested;
  runtime.on_progress = [&](std::string_view stage, double done) {
    const std::scoped_lock lock(telling);
    latest = {std::string(stage), done};
  };
  const nb::gil_scoped_release released;
  std::future<void> running = start_aside(std::packaged_task<void()>([&] { work(runtime); }));
  try {
    while (running.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) {
      const auto [stage, done] = [&] {
        const std::scoped_lock lock(telling);
        return latest;
      }();
      const nb::gil_scoped_acquire held;
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      if (!progress.is_none() && !stage.empty()) progress(stage, done);
    }
  } catch (...) {
    stop_requested = true;
    running.wait();
    throw;
  }
  running.get();
}

Cluster cluster_of(nb::handle outcomes, const std::atomic<bool>& stop_requested) {
  return [outcomes, &stop_requested](std::span<const std::string> jobs, const auto& take) {
    const nb::gil_scoped_acquire held;
    try {
      nb::list all;
      for (const std::string& job : jobs) all.append(nb::bytes(job.data(), job.size()));
      for (const nb::handle news : outcomes(all)) {
        if (stop_requested) return;
        if (news.is_none()) continue;
        const auto place = nb::cast<std::size_t>(news[0]);
        const auto outcome = nb::cast<nb::bytes>(news[1]);
        const std::string_view bytes(outcome.c_str(), outcome.size());
        const nb::gil_scoped_release released;
        take(place, bytes);
      }
    } catch (const nb::python_error& failure) {
      throw Error(nb::str(failure.value()).c_str());
    }
  };
}

}  // namespace sidelight::python
