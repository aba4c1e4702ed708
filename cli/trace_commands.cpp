#include "commands.hpp"
#include "delivery.hpp"
#include "sidelight/model/transform_storage.hpp"
#include "sidelight/report/classical_reports.hpp"
#include "sidelight/report/documents.hpp"
#include "sidelight/workflow/convert.hpp"
#include "sidelight/workflow/outputs.hpp"

namespace sidelight::cli {
namespace {

template <typename Work>
Result sheet_result(const Request& request, const std::filesystem::path& report, Work work) {
  const auto subject = shared(work());
  return reported(request, report, subject, summary_of(sheet_of(*subject, false), report),
                  [](const auto& own, const RunRecord& run) { return sheet_report(own, run); });
}

Result converted_set(const Request& request, const TestOptions& options, const std::filesystem::path& out,
                     const Runtime& runtime) {
  if (out.empty()) {
    auto [record, held] = convert(request.input, options, request.sample_type, runtime);
    Result result =
        Result::of({}, {{"notes", record.notes}, {"simulation", record.simulation}, {"description", held.description}});
    result.arrays = std::move(held);
    return result;
  }
  const SetRecord converted = convert(request.input, options, out, request.sample_type, runtime);
  const FileSummary written = summarise(open_traces(out));
  Json document = document_of(written);
  document.update({{"notes", converted.notes}, {"transforms", entries_of(converted.transforms)}});
  for (const Transform& step : converted.transforms) {
    if (step.alignment)
      document.update(
          {{"shifts", {step.effect.earliest, step.effect.latest}}, {"variance_left", step.effect.variance_left}});
  }
  return Result::of(summary_of(converted, written), document);
}

}  // namespace

Result run_info(const Request& request, const Runtime& runtime) {
  const bool draws = request.plot || !request.out.empty();
  return sheet_result(request,
                      draws ? checked_report_path(request, request.input.file, "info") : std::filesystem::path(),
                      [&] { return inspect(request.input, request.testing, runtime); });
}

Result run_convert(const Request& request, const Runtime& runtime) {
  return converted_set(request, request.testing, request.out, runtime);
}

Result run_align(const Request& request, const Runtime& runtime) {
  TestOptions options = request.testing;
  // Before any window, so that the reference counts samples as they were recorded.
  options.transforms.insert(options.transforms.begin(), request.aligning);
  if (request.elastic) options.transforms.front().kind = TransformKind::elastic;
  return converted_set(
      request, options,
      request.embedded && request.out.empty() ? "" : report_path(request.out, request.input.file, "aligned", "ets"),
      runtime);
}

Result run_snr(const Request& request, const Runtime& runtime) {
  return sheet_result(request, checked_report_path(request, request.input.file, "snr"),
                      [&] { return signal_to_noise(request.input, request.testing, runtime); });
}

Result run_ttest(const Request& request, const Runtime& runtime) {
  return sheet_result(request, checked_report_path(request, request.input.file, "ttest"),
                      [&] { return welch_test(request.input, request.testing, request.ttest, runtime); });
}

Result run_cpa(const Request& request, const Runtime& runtime) {
  return sheet_result(request, checked_report_path(request, request.input.file, "cpa"),
                      [&] { return correlation_attack(request.input, request.testing, request.cpa, runtime); });
}

}  // namespace sidelight::cli
