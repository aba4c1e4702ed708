#include "commands.hpp"
#include "sidelight/model/transform_storage.hpp"
#include "sidelight/report/classical_reports.hpp"
#include "sidelight/report/documents.hpp"
#include "sidelight/workflow/convert.hpp"
#include "sidelight/workflow/outputs.hpp"
#include "summaries.hpp"
#include "terminal.hpp"

namespace sidelight::cli {
namespace {

namespace fs = std::filesystem;

// Runs the work, writes its report unless the path is empty, and prints its summary or its document.
template <typename Work>
void deliver(const Request& request, const fs::path& report, Work work) {
  std::vector<fs::path> inputs = request.input.paths();
  inputs.push_back(request.ttest.second_file);
  if (!report.empty()) check_output(report, inputs);
  const auto result = work();
  const std::string extension = lower_case(report.extension().string());
  const Sheet sheet = sheet_of(result, !report.empty() && extension != ".json" && extension != ".csv");
  const auto document = [&] {
    Json own = document_of(result);
    own.update({{"sentence", sheet.sentence}, {"run", document_of(request.run)}, {"report", or_null(report.string())}});
    return own;
  };
  if (!report.empty()) write_report(sheet, request.run, report, document, [&] { return csv_of(result); });
  request.json ? print_json(document()) : print_result(summary_of(sheet, report));
}

void write_set(const Request& request, const TestOptions& options, const fs::path& out, const Runtime& runtime) {
  const SetRecord converted = convert(request.input, options, out, request.sample_type, runtime);
  const FileSummary written = summarise(open_traces(out));
  if (!request.json) return print_result(summary_of(converted, written));
  Json document = document_of(written);
  document.update({{"notes", converted.notes}, {"transforms", entries_of(converted.transforms)}});
  for (const Transform& step : converted.transforms) {
    if (step.alignment)
      document.update(
          {{"shifts", {step.effect.earliest, step.effect.latest}}, {"variance_left", step.effect.variance_left}});
  }
  print_json(document);
}

}  // namespace

void run_info(const Request& request, const Runtime& runtime) {
  const bool draws = request.plot || !request.out.empty();
  deliver(request, draws ? report_path(request.out, request.input.file, "info") : fs::path(),
          [&] { return inspect(request.input, request.testing, runtime); });
}

void run_convert(const Request& request, const Runtime& runtime) {
  write_set(request, request.testing, request.out, runtime);
}

void run_align(const Request& request, const Runtime& runtime) {
  TestOptions options = request.testing;
  // Before any window, so that the reference counts samples as they were recorded.
  options.transforms.insert(options.transforms.begin(), request.aligning);
  if (request.elastic) options.transforms.front().kind = TransformKind::elastic;
  write_set(request, options, report_path(request.out, request.input.file, "aligned", "ets"), runtime);
}

void run_snr(const Request& request, const Runtime& runtime) {
  deliver(request, report_path(request.out, request.input.file, "snr"),
          [&] { return signal_to_noise(request.input, request.testing, runtime); });
}

void run_ttest(const Request& request, const Runtime& runtime) {
  deliver(request, report_path(request.out, request.input.file, "ttest"),
          [&] { return welch_test(request.input, request.testing, request.ttest, runtime); });
}

void run_cpa(const Request& request, const Runtime& runtime) {
  deliver(request, report_path(request.out, request.input.file, "cpa"),
          [&] { return correlation_attack(request.input, request.testing, request.cpa, runtime); });
}

}  // namespace sidelight::cli
