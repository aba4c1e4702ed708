#include "delivery.hpp"

#include "sidelight/model/detector_file.hpp"
#include "sidelight/model/model_file.hpp"
#include "sidelight/report/documents.hpp"
#include "sidelight/workflow/outputs.hpp"

namespace sidelight::cli {

namespace fs = std::filesystem;

void check_kept_output(const Request& request, const fs::path& out) {
  if (out.empty()) return;
  std::vector<fs::path> inputs = request.input.paths();
  const Importing& importing = request.importing;
  inputs.insert(inputs.end(), {request.testing.second_file, request.labelled.file, request.labelled.labels,
                               importing.file, importing.mean, importing.deviation, importing.gallery.images});
  if (&out != &request.model) inputs.push_back(request.model);
  check_output(out, inputs);
}

fs::path checked_report_path(const Request& request, const fs::path& traces, std::string_view kind) {
  if (request.embedded && request.out.empty()) return {};
  fs::path report = report_path(request.out, request.input.reading.held.contains(traces) ? "traces" : traces, kind);
  check_kept_output(request, report);
  return report;
}

std::shared_ptr<const guard::Detector> detector_of(const Request& request) {
  return request.held_detector ? request.held_detector : shared(load_detector(request.model));
}

Result delivered(const Request& request, Model model) {
  if (!request.out.empty()) save_model(model, request.out);
  Result result{.summary = summary_of(model, request.out), .model = shared(std::move(model))};
  result.report.document = [own = result.model] { return manifest_of(*own); };
  return result;
}

Result delivered(const Request& request, guard::Detector detector) {
  if (!request.out.empty()) save_detector(detector, request.out);
  Result result{.summary = summary_of(detector, request.out), .detector = shared(std::move(detector))};
  result.report.document = [own = result.detector] { return manifest_of(*own); };
  return result;
}

Result shown_file(const fs::path& path) {
  const FileSummary summary = summarise(open_traces(path));
  return Result::of(summary_of(summary), document_of(summary));
}

}  // namespace sidelight::cli
