#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <new>

#include "request.hpp"
#include "terminal.hpp"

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

int run(int argc, char** argv) {
  using namespace sidelight;
  try {
    const std::optional<cli::Request> request = cli::parse_request(argc, argv);
    if (!request) return 0;
    handle_signals();
    limit_instruction_set(request->kernels);
    request->command(*request, {request->run.threads, request->run.memory, cli::show_progress, &stop_requested});
    return 0;
  } catch (const Cancelled& stop) {
    cli::print_problem(stop.what());
    // Ending by the signal lets a calling shell stop its loop too.
    std::raise(stop_signal);
  } catch (const UsageError& failure) {
    cli::print_problem(failure.what());
    return 2;
  } catch (const std::bad_alloc&) {
    cli::print_problem("out of memory; lower --memory or --batch-size, or use a smaller network");
  } catch (const std::exception& failure) {
    cli::print_problem(failure.what());
  }
  return 1;
}

}  // namespace

int main(int argc, char** argv) {
  const int status = run(argc, argv);
  // Every file is closed by now, and oneDNN's static destructors would take a quarter of a short command's time.
  std::fflush(nullptr);
  std::_Exit(status);
}
