#include "sidelight/study/study_report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "sidelight/core/text.hpp"
#include "sidelight/report/assets.hpp"
#include "sidelight/study/guard/tables.hpp"
#include "sidelight/workflow/evaluation.hpp"

namespace sidelight::study {
namespace {

std::string data_of(const Row& row) {
  if (row.variant.data.empty() && row.source.stands_in) return "simulated";
  return (row.variant.data.empty() ? row.source.name : row.variant.data) + (row.source.simulated ? " (simulated)" : "");
}

std::string choices_of(const Row& row) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : row.variant.choices.items()) {
    if (name != "likelihood")
      parts.push_back(name + " " + (value.is_string() ? value.get<std::string>() : to_text(value)));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

// The median, with the range of the runs.
std::string traces_cell(const Json& figures, const char* epoch) {
  if (!figures.contains(epoch)) return "-";
  const auto shown = [&](double count) {
    return std::isinf(count) ? "over " + with_commas(figures["traces"].back()) : with_commas(std::lround(count));
  };
  const auto number = [](const Json& count) { return count.is_null() ? HUGE_VAL : count.get<double>(); };
  std::vector<double> runs;
  for (const Json& count : figures[epoch]["traces_to_90_by_run"]) runs.push_back(number(count));
  const auto [fewest, most] = std::ranges::minmax(runs);
  return shown(number(figures[epoch]["traces_to_90"])) +
         (fewest == most ? "" : fmt::format(" ({} to {})", shown(fewest), shown(most)));
}

std::string runs_cell(const Json& figures) {
  std::string text = to_text(figures["runs"]);
  if (figures["diverged"] != 0) text += fmt::format(" ({} diverged)", to_text(figures["diverged"]));
  if (!figures.contains("finding_by_run")) return text;
  return text + fmt::format(" (leak found in {})",
                            std::ranges::count(figures["finding_by_run"], Json(finding_names.of(Finding::leaks))));
}

std::vector<std::string> cells_of(const Row& row) {
  const Json& figures = row.figures;
  const Json kept = figures.value("kept", Json::object());
  const auto real = [&](const char* name) {
    return kept.contains(name) ? fmt::format("{:.4f}", kept[name].get<double>()) : "-";
  };
  return {figures["likelihood"],
          figures["bytes"].size() == aes::block_bytes
              ? "all"
              : fmt::format("{}", fmt::join(figures["bytes"].get<std::vector<int>>(), ",")),
          runs_cell(figures),
          real("validation_loss"),
          real("kl_divergence"),
          kept.empty() ? "-"
                       : fmt::format("{:.2f} at {}", kept["success_rate"].back().get<double>(),
                                     with_commas(figures["traces"].back())),
          traces_cell(figures, "kept"),
          traces_cell(figures, "best_on_attack_traces")};
}

TextTable aes_columns(const Findings& findings) {
  TextTable table{{"Likelihood", "Bytes", "Runs", "Validation loss", "KL", "Success", "Traces to 90%",
                   "Best epoch on attack traces"}};
  for (const Row& row : findings.rows) table.push_back(cells_of(row));
  return table;
}

TextTable guard_csv_of(const Study& study) {
  TextTable csv{{"experiment", "data", "method", "settings", "figure", "mean", "runs", "simulated"}};
  for (const Findings& findings : study.experiments) {
    for (const Row& row : findings.rows) {
      for (const auto& entry : row.figures.items()) {
        if (!entry.value().is_number() || entry.key() == "runs") continue;
        csv.push_back({inert_cell(findings.experiment.title), inert_cell(data_of(row)), inert_cell(row.variant.method),
                       inert_cell(choices_of(row)), entry.key(), to_text(entry.value()), to_text(row.figures["runs"]),
                       "true"});
      }
    }
  }
  return csv;
}

TextTable csv_of(const Study& study) {
  if (study.guards) return guard_csv_of(study);
  TextTable csv{{"experiment", "data", "method", "settings", "likelihood", "epoch", "traces", "success_rate", "runs",
                 "simulated"}};
  for (const Findings& findings : study.experiments) {
    for (const Row& row : findings.rows) {
      const Json& figures = row.figures;
      for (const char* epoch : {"kept", "best_on_attack_traces"}) {
        for (std::size_t i = 0; figures.contains(epoch) && i < figures["traces"].size(); ++i) {
          csv.push_back({inert_cell(findings.experiment.title), inert_cell(data_of(row)),
                         inert_cell(row.variant.method), inert_cell(choices_of(row)), figures["likelihood"], epoch,
                         to_text(figures["traces"][i]), to_text(figures[epoch]["success_rate"][i]),
                         to_text(figures["runs"]), fmt::to_string(row.source.simulated)});
        }
      }
    }
  }
  return csv;
}

}  // namespace

TextTable table_of(const Findings& findings, bool guards) {
  TextTable table = guards ? guard_columns(findings) : aes_columns(findings);
  table.front().insert(table.front().begin(), {"Data", "Method", "Settings"});
  for (std::size_t i = 1; const Row& row : findings.rows) {
    table[i].insert(table[i].begin(), {data_of(row), row.variant.method, choices_of(row)});
    ++i;
  }
  for (std::size_t column = table.front().size(); column-- > 1;) {
    const auto blank = [&](const std::vector<std::string>& row) { return row[column].empty() || row[column] == "-"; };
    if (!std::all_of(table.begin() + 1, table.end(), blank)) continue;
    for (std::vector<std::string>& row : table) row.erase(row.begin() + column);
  }
  return table;
}

Json document_of(const Study& study, const RunRecord& run) {
  Json document{{"title", study.title},       {"jobs", study.jobs},   {"subject", study.guards ? "guard" : "aes"},
                {"jobs_run", study.jobs_run}, {"notes", study.notes}, {"run", sidelight::document_of(run)}};
  for (const Findings& findings : study.experiments) {
    Json rows = Json::array();
    for (const Row& row : findings.rows) {
      rows.push_back({{"data", data_of(row)},
                      {"source", row.source.name},
                      {"simulated", row.source.simulated},
                      {"method", row.variant.method},
                      {"settings", row.variant.choices},
                      {"label", choices_of(row)}});
      rows.back().update(row.figures);
    }
    document["experiments"].push_back(
        {{"title", findings.experiment.title}, {"plots", findings.experiment.plots}, {"rows", std::move(rows)}});
  }
  return document;
}

Report report_of(const Study& study, const RunRecord& run) {
  Json values{{"title", study.title},
              {"jobs", counted(study.jobs, "job")},
              {"notes", study.notes},
              {"command", run.command},
              {"guards", study.guards}};
  TextTable settings;
  for (const Findings& findings : study.experiments) {
    TextTable rows = table_of(findings, study.guards);
    values["experiments"].push_back({{"title", findings.experiment.title},
                                     {"note", findings.experiment.note},
                                     {"published", findings.experiment.published},
                                     {"headings", rows.front()},
                                     {"rows", TextTable(rows.begin() + 1, rows.end())}});
    for (const Row& row : findings.rows) {
      const std::vector<std::string> source{row.variant.data.empty() ? "Traces" : row.variant.data, row.source.name};
      if (std::ranges::count(settings, source) == 0) settings.push_back(source);
    }
  }
  settings.push_back({"Program", describe(run)});
  values["settings"] = settings;
  Page page{assets::study_page(), study.guards ? assets::guard_study_script() : assets::study_script(), values,
            document_of(study, run)};
  return {[document = page.data] { return document; }, [page]() mutable { return page; },
          [&] { return csv_of(study); }};
}

}  // namespace sidelight::study
