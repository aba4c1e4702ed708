#include "program.hpp"

#include <atomic>
#include <csignal>
#include <new>

#include "request.hpp"
#include "terminal.hpp"

namespace sidelight::cli {
namespace {

std::atomic<bool> stop_requested = false;
std::atomic<int> stop_signal = 0;

// The first signal asks the work to stop and clean up; the same one again ends the program at once.
void request_stop(int signal) {
  stop_signal = signal;
  stop_requested = true;
  std::signal(signal, SIG_DFL);
}

void handle_signals() {
  std::signal(SIGINT, request_stop);
  std::signal(SIGTERM, request_stop);
  // Under nohup a hang-up is meant to be ignored.
  if (std::signal(SIGHUP, request_stop) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);
  // A write past a quota then fails like any other, and is cleaned up.
  std::signal(SIGXFSZ, SIG_IGN);
}

}  // namespace

int run_program(const std::vector<std::string>& arguments, const Connector& connect) {
  try {
    Request request{.run = {shell_command(arguments)}};
    parse_request(arguments, request);
    if (request.command == nullptr) return 0;
    Runtime runtime = request.runtime();
    runtime.on_progress = show_progress;
    runtime.stop_requested = &stop_requested;
    if (!request.scheduler.empty()) {
      if (!connect) throw UsageError("--scheduler needs the Python package; run the same as `python -m sidelight …`");
      runtime.cluster = connect(request.scheduler, stop_requested);
    }
    handle_signals();
    const Result result = request.command(request, runtime);
    if (result.report.document) request.json ? print_json(result.document()) : print_result(result.summary);
    return 0;
  } catch (const Cancelled& stop) {
    print_problem(stop.what());
    // Ending by the signal lets a calling shell stop its loop too.
    std::raise(stop_signal);
  } catch (const UsageError& failure) {
    print_problem(failure.what());
    return 2;
  } catch (const std::bad_alloc&) {
    print_problem("out of memory; lower --memory or --batch-size, or use a smaller network");
  } catch (const std::exception& failure) {
    print_problem(failure.what());
  }
  return 1;
}

}  // namespace sidelight::cli
