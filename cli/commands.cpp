#include "commands.hpp"

#include "sidelight/model/model_file.hpp"
#include "sidelight/report/documents.hpp"
#include "sidelight/report/evaluation_report.hpp"
#include "sidelight/workflow/attack.hpp"
#include "sidelight/workflow/outputs.hpp"
#include "summaries.hpp"
#include "terminal.hpp"

namespace sidelight::cli {
namespace {

namespace fs = std::filesystem;

void print_json(const Json& document) { print_result(to_text(document) + "\n"); }

fs::path checked_report_path(const Request& request) {
  fs::path report = report_path(request.out, request.input.file);
  std::vector<fs::path> others = request.input.paths();
  others.push_back(request.model);
  check_output(report, others);
  return report;
}

void deliver(const Evaluation& evaluation, const Request& request, const fs::path& report) {
  write_report(evaluation, request.run, report);
  if (!request.json) return print_result(summary_of(evaluation, report));
  Json document = document_of(evaluation, request.run);
  document["report"] = report.string();
  print_json(document);
}

void show_file(const Request& request, const fs::path& path) {
  const FileSummary summary = inspect(path, request.input.side_files);
  if (request.json) return print_json(document_of(summary));
  print_result(summary_of(summary));
}

}  // namespace

void run_evaluate(const Request& request, const Runtime& runtime) {
  const fs::path report = checked_report_path(request);
  if (!request.model.empty()) check_output(request.model, request.input.paths());
  const Evaluation evaluation = evaluate(request.input, request.profiling, request.scoring, runtime);
  if (!request.model.empty()) save_model(evaluation.model, request.model);
  deliver(evaluation, request, report);
}

void run_profile(const Request& request, const Runtime& runtime) {
  check_output(request.out, request.input.paths());
  const Model model = profile(request.input, request.profiling, runtime);
  save_model(model, request.out);
  if (request.json) return print_json(manifest_of(model));
  print_result(summary_of(model, request.out));
}

void run_attack(const Request& request, const Runtime& runtime) {
  Model model = load_model(request.model);
  if (!request.attacked_bytes.empty()) keep_bytes(model, request.attacked_bytes, request.model.string());
  const fs::path report = checked_report_path(request);
  deliver(attack(std::move(model), request.input, request.scoring, runtime), request, report);
}

void run_info(const Request& request, const Runtime& /*runtime*/) { show_file(request, request.input.file); }

void run_simulate_aes(const Request& request, const Runtime& runtime) {
  check_output(request.out);
  simulate_aes(request.simulation, request.out, runtime);
  show_file(request, request.out);
}

void run_simulate_accelerator(const Request& request, const Runtime& runtime) {
  check_output(request.out, request.testbed.inputs());
  simulate_accelerator(request.testbed, request.out, runtime);
  show_file(request, request.out);
}

void run_demo(const Request& request, const Runtime& runtime) {
  const fs::path folder = request.out.empty() ? "sidelight-demo" : request.out;
  make_folder(folder);
  Request evaluation = request;
  evaluation.input.file = folder / "simulated-aes.ets";
  evaluation.out = folder / "simulated-aes.report.html";
  check_output(evaluation.input.file);
  simulate_aes(request.simulation, evaluation.input.file, runtime);
  run_evaluate(evaluation, runtime);
  if (!request.json) print_result("\nFor your own traces: sidelight evaluate TRACES --key HEX\n");
}

}  // namespace sidelight::cli
