#pragma once

#include "request.hpp"
#include "summaries.hpp"

// What the commands share in taking their models and giving their results.
namespace sidelight::cli {

// Where the report goes, having checked that it can. Empty for none.
std::filesystem::path checked_report_path(const Request& request, const std::filesystem::path& traces,
                                          std::string_view kind);
// Checks an output, unless it is empty.
void check_kept_output(const Request& request, const std::filesystem::path& out);

std::shared_ptr<const guard::Detector> detector_of(const Request& request);
// Each saves it if there is an --out.
Result delivered(const Request& request, Model model);
Result delivered(const Request& request, guard::Detector detector);
Result shown_file(const std::filesystem::path& path);

// `make_report` is given the subject and the run, which the result keeps.
template <typename Subject, typename MakeReport>
Result reported(const Request& request, const std::filesystem::path& path,
                const std::shared_ptr<const Subject>& subject, std::string summary, const MakeReport& make_report) {
  const auto kept = std::make_shared<std::tuple<std::shared_ptr<const Subject>, RunRecord, MakeReport>>(
      subject, request.run, make_report);
  Result result{std::move(summary), make_report(*subject, std::get<RunRecord>(*kept)), path, kept};
  if (!path.empty()) write_report(result.report, path);
  return result;
}

// For a subject that has a report_of() and a summary_of().
template <typename Subject>
Result reported(const Request& request, const std::filesystem::path& path,
                const std::shared_ptr<const Subject>& subject) {
  return reported(request, path, subject, summary_of(*subject, path),
                  [](const Subject& own, const RunRecord& run) { return report_of(own, run); });
}

template <typename Subject>
std::shared_ptr<const Subject> shared(Subject subject) {
  return std::make_shared<const Subject>(std::move(subject));
}

}  // namespace sidelight::cli
