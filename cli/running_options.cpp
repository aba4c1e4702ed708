#include "running_options.hpp"

namespace sidelight::cli {

void add_json(Options& options, Request& request) {
  options.heading("OUTPUT");
  options.flag("--json", "Print the result as one JSON document", request.json);
}

void add_kernels(Options& options, Request& request) {
  options.choice("--kernels", "The widest instructions allowed", request.kernels, instruction_set_names)
      ->envname("SIDELIGHT_KERNELS");
}

void add_machine(Options& options, Request& request) {
  add_json(options, request);
  options.heading("RUNNING");
  options.number("--threads", "Most threads to use [all processors]", request.run.threads, 1, 1024);
  options.text("--memory", "MB",
               "Traces to hold at once; a larger set is streamed" + Options::by_default(request.run.memory >> 20U),
               [&](const std::string& text) {
                 request.run.memory = parse_number<std::size_t>("--memory", text, 1, 1U << 24U) << 20U;
               });
  add_kernels(options, request);
}

void add_seed(Options& options, Request& request) {
  options.text("--seed", "N", "Decides everything random [0]", [&](const std::string& text) {
    const auto seed = parse_number<std::uint64_t>("--seed", text, 0, UINT64_MAX);
    request.profiling.training.seed = request.scoring.draws.seed = request.simulation.seed = seed;
    request.testbed.seed = request.guarding.enrolment.seed = request.exporting.seed = request.sensor.board.seed = seed;
  });
}

void add_running(Options& options, Request& request) {
  add_machine(options, request);
  add_seed(options, request);
}

void add_device(Options& options, Request& request) {
  options.text("--device", "NAME", "Where networks train: cpu, cuda, cuda:N or torch-cpu [cpu]",
               [&](const std::string& name) { request.run.device = lower_case(name); });
}

void add_scheduler(Options& options, Request& request) {
  options.text("--scheduler", "ADDRESS", "A Dask scheduler, whose workers do the work; needs `python -m sidelight`",
               [&](const std::string& address) {
                 if (address.empty()) throw UsageError("--scheduler is empty; give an address such as tcp://HOST:8786");
                 request.scheduler = address;
               });
}

void add_report(Options& options, Request& request, const std::string& kind) {
  options.heading("OUTPUT");
  options.path("--out", "FILE", "The report: .html, .json, .csv, or a folder [TRACES." + kind + ".html]", request.out);
}

void add_kept_output(Options& options, Request& request, const std::string& kind, const std::string& help) {
  options.heading("OUTPUT");
  options.path("--out", kind, help + " (required)", request.out)->required(!request.embedded);
}

}  // namespace sidelight::cli
