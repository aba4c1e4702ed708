#include "sidelight/report/explanation_report.hpp"

#include <fmt/format.h>

#include "sidelight/report/assets.hpp"

namespace sidelight {
namespace {

TextTable csv_of(const Explanation& explanation) {
  TextTable csv{{"name", "trace", "first_sample", "reading", "relevance", "mean_relevance", "simulated"}};
  for (const Heat& heat : explanation.heats) {
    for (std::size_t i = 0; i < heat.curve.size(); ++i) {
      csv.push_back({inert_cell(heat.name), std::to_string(heat.trace), std::to_string(i * explanation.block),
                     fmt::format("{:g}", heat.curve[i]), fmt::format("{:g}", heat.relevance[i]),
                     fmt::format("{:g}", heat.mean_relevance[i]), fmt::to_string(explanation.simulated)});
    }
  }
  return csv;
}

}  // namespace

Json document_of(const Explanation& explanation, const RunRecord& run) {
  Json document{{"file", explanation.file},
                {"simulated", explanation.simulated},
                {"block", explanation.block},
                {"heats", Json::array()},
                {"run", document_of(run)}};
  for (const Heat& heat : explanation.heats) {
    document["heats"].push_back({{"name", heat.name},
                                 {"trace", heat.trace},
                                 {"recognised", heat.recognised},
                                 {"peak_sample", explanation.peak_sample(heat)},
                                 {"traces_in_mean", heat.traces_in_mean},
                                 {"curve", heat.curve},
                                 {"relevance", heat.relevance},
                                 {"mean_relevance", heat.mean_relevance}});
  }
  return document;
}

Report report_of(const Explanation& explanation, const RunRecord& run) {
  const Json values{{"name", std::filesystem::path(explanation.file).filename().string()},
                    {"simulated", explanation.simulated},
                    {"detector", explanation.of_detector},
                    {"block", explanation.block},
                    {"command", run.command}};
  const auto document = [&] { return document_of(explanation, run); };
  return {document, [=] { return Page{assets::explanation_page(), assets::explanation_script(), values, document()}; },
          [&] { return csv_of(explanation); }};
}

}  // namespace sidelight
