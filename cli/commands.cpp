#include "commands.hpp"

#include "sidelight/model/detector_file.hpp"
#include "sidelight/model/model_file.hpp"
#include "sidelight/report/documents.hpp"
#include "sidelight/report/evaluation_report.hpp"
#include "sidelight/report/explanation_report.hpp"
#include "sidelight/report/guard_report.hpp"
#include "sidelight/study/study_report.hpp"
#include "sidelight/workflow/attack.hpp"
#include "sidelight/workflow/guard/adapt.hpp"
#include "sidelight/workflow/outputs.hpp"
#include "sidelight/workflow/profile.hpp"
#include "summaries.hpp"
#include "terminal.hpp"

namespace sidelight::cli {
namespace {

namespace fs = std::filesystem;

fs::path checked_report_path(const Request& request) {
  fs::path report = report_path(request.out, request.input.file);
  std::vector<fs::path> others = request.input.paths();
  others.push_back(request.model);
  check_output(report, others);
  return report;
}

fs::path checked_guard_report_path(const Request& request, std::string_view kind) {
  fs::path report = report_path(request.out, request.labelled.file, kind);
  check_output(report, std::array{request.labelled.file, request.labelled.labels, request.model});
  return report;
}

ProfileOptions profiling_of(const Request& request) {
  ProfileOptions options = request.profiling;
  options.transforms = request.testing.transforms;
  take_aim(request.testing.aim, options);
  return options;
}

// Writes a result's report, and prints its summary or its document.
template <typename... Result>
void deliver(const Request& request, const fs::path& report, const Result&... result) {
  write_report(result..., request.run, report);
  if (!request.json) return print_result(summary_of(std::get<0>(std::tie(result...)), report));
  Json document = document_of(result..., request.run);
  document["report"] = report.string();
  print_json(document);
}

void deliver_detector(const Request& request, const guard::Detector& detector) {
  save_detector(detector, request.out);
  request.json ? print_json(manifest_of(detector)) : print_result(summary_of(detector, request.out));
}

void show_file(const Request& request, const fs::path& path) {
  const FileSummary summary = summarise(open_traces(path));
  if (request.json) return print_json(document_of(summary));
  print_result(summary_of(summary));
}

}  // namespace

void run_evaluate(const Request& request, const Runtime& runtime) {
  const fs::path report = checked_report_path(request);
  if (!request.model.empty()) check_output(request.model, request.input.paths());
  const Evaluation evaluation = evaluate(request.input, profiling_of(request), request.scoring, runtime);
  if (!request.model.empty()) save_model(evaluation.model, request.model);
  deliver(request, report, evaluation);
}

void run_profile(const Request& request, const Runtime& runtime) {
  check_output(request.out, request.input.paths());
  const Model model = profile(request.input, profiling_of(request), runtime);
  save_model(model, request.out);
  if (request.json) return print_json(manifest_of(model));
  print_result(summary_of(model, request.out));
}

void run_attack(const Request& request, const Runtime& runtime) {
  Model model = load_model(request.model);
  if (!request.attacked_bytes.empty()) keep_bytes(model, request.attacked_bytes, request.model.string());
  const fs::path report = checked_report_path(request);
  deliver(request, report, attack(model, request.input, request.scoring, runtime));
}

void run_guard_train(const Request& request, const Runtime& runtime) {
  check_output(request.out, std::array{request.labelled.file, request.labelled.labels});
  deliver_detector(request, train_detector(request.labelled, request.guarding, runtime));
}

void run_adapt(const Request& request, const Runtime& runtime) {
  check_output(request.out, std::array{request.labelled.file, request.labelled.labels, request.model});
  const Adapting options{request.guarding.false_alarm_rate, request.guarding.enrolment.seed};
  deliver_detector(request, adapt_detector(load_detector(request.model), request.labelled, options, runtime));
}

void run_guard_test(const Request& request, const Runtime& runtime) {
  const guard::Detector detector = load_detector(request.model);
  const fs::path report = checked_guard_report_path(request, "report");
  deliver(request, report, test_detector(detector, request.labelled, request.guarding.false_alarm_rate, runtime),
          detector);
}

void run_explain(const Request& request, const Runtime& runtime) {
  const fs::path report = checked_guard_report_path(request, "explained");
  deliver(request, report, explain(request.model, request.labelled, runtime));
}

void run_study(const Request& request, const Runtime& runtime) {
  const study::Study done = study::run_study(request.study, runtime);
  const fs::path report = write_reports(done, request.run);
  if (!request.json) return print_result(summary_of(done, report));
  Json document = document_of(done, request.run);
  document["report"] = report.string();
  print_json(document);
}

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

}  // namespace sidelight::cli
