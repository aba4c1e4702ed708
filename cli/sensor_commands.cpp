#include <fmt/format.h>
#include <unistd.h>

#include <csignal>

#include "commands.hpp"
#include "delivery.hpp"
#include "sidelight/core/text.hpp"
#include "sidelight/report/documents.hpp"
#include "sidelight/report/watch_report.hpp"
#include "sidelight/workflow/guard/query_folder.hpp"
#include "sidelight/workflow/outputs.hpp"
#include "terminal.hpp"

namespace sidelight::cli {

Result run_calibrate(const Request& request, const Runtime& /*runtime*/) {
  const Calibration calibration = calibrate_sensor(request.sensor);
  return Result::of(summary_of(calibration), document_of(calibration));
}

Result run_capture(const Request& request, const Runtime& runtime) {
  const bool piped = request.out.empty() || request.out == "-";
  if (piped && (request.json || ::isatty(STDOUT_FILENO) == 1))
    throw UsageError("a capture is not text; give --out FILE, or send it alone to a pipe");
  if (!piped) check_output(request.out, std::array{request.sensor.device, request.sensor.board.idle_readings});
  // A closed pipe then fails like any other write, and the sensor is stopped.
  std::signal(SIGPIPE, SIG_IGN);
  Runtime own = runtime;
  // Whatever reads the pipe may be using the terminal.
  if (piped) own.on_progress = nullptr;
  const sensor::Recording done = capture_sensor(request.sensor, piped ? "-" : request.out, own);
  if (done.lost > 0) print_problem(done.advice());
  if (piped) return {};
  const bool simulated = request.sensor.is_simulated();
  return Result::of(
      fmt::format("Captured {} in {}\n", counted(done.readings, simulated ? "simulated reading" : "reading"),
                  printable(request.out.string())),
      {{"capture", request.out.string()}, {"simulated", simulated}, {"readings", done.readings}, {"lost", done.lost}});
}

Result run_queries(const Request& request, const Runtime& runtime) {
  const ExportedQueries done = export_queries(request.exporting, request.out, runtime);
  return Result::of(summary_of(done), document_of(done));
}

Result run_join(const Request& request, const Runtime& runtime) {
  std::vector<std::filesystem::path> inputs = request.joining.captures;
  inputs.push_back(request.joining.queries);
  for (const char* name : {query_folder::manifest_name, query_folder::inputs_name, query_folder::victim_name})
    inputs.push_back(request.joining.queries / name);
  check_output(request.out, inputs);
  const Joined joined = join_captures(request.joining, request.out, runtime);
  const FileSummary file = summarise(open_traces(request.out));
  Json document = document_of(file);
  document.update({{"queries", joined.queries}, {"broken", joined.broken}});
  return Result::of(summary_of(joined, file), document);
}

Result run_watch(const Request& request, const Runtime& runtime) {
  if (request.sensor.device == "-" && ::isatty(STDIN_FILENO) == 1)
    throw UsageError("standard input is a terminal; pipe a capture into it");
  const std::shared_ptr<const guard::Detector> kept = detector_of(request);
  const guard::Detector& detector = *kept;
  if (request.on_event) {
    const Watched watched =
        watch(detector, request.sensor, request.watching,
              {[&](const guard::Event& event) { request.on_event(document_of(event, detector)); }}, runtime);
    return Result::of(line_of(watched), document_of(watched));
  }
  // Lines are held only while readings are at hand, which saves a system call for each.
  std::string held;
  const auto add = [&](const auto&... what) {
    held += (request.json ? to_text(document_of(what...)) : printable(line_of(what...))) + "\n";
  };
  const auto flush = [&] {
    if (!held.empty()) print_result(std::exchange(held, {}));
  };
  const auto on_event = [&](const guard::Event& event) {
    const auto* verdict = std::get_if<guard::Verdict>(&event);
    if (!request.quiet || verdict == nullptr || verdict->ruling != guard::Ruling::benign) add(event, detector);
    if (held.size() > 4096) flush();
  };
  try {
    add(watch(detector, request.sensor, request.watching, {on_event, flush}, runtime));
  } catch (const std::exception&) {
    flush();
    throw;
  }
  flush();
  return {};
}

}  // namespace sidelight::cli
