#include "sidelight/study/guard/tables.hpp"

#include "sidelight/core/text.hpp"

namespace sidelight::study {
namespace {

enum class Form { share, share_and_range, count, odds, first_of };

struct Column {
  // Empty for one that every table has.
  std::string_view plot;
  std::string_view heading;
  const char* figure;
  Form form = Form::share;
};

constexpr auto columns = std::to_array<Column>({
    {"", "Runs", "runs", Form::count},
    {"", "Trained on", "training_traces", Form::count},
    {"", "Tested on", "test_traces", Form::count},
    {"classes", "Benign", "benign"},
    {"classes", "Adversarial", "adversarial"},
    {"classes", "Backdoor", "backdoor"},
    {"classes", "Extraction", "extraction"},
    {"accuracy", "Four classes", "balanced_accuracy"},
    {"accuracy", "Merged", "merged_balanced_accuracy", Form::share_and_range},
    {"accuracy", "Working attacks caught", "caught"},
    {"unseen", "Adversarial and extraction", "unseen_others", Form::share_and_range},
    {"unseen", "By novelty", "unseen_others_by_novelty"},
    {"unseen", "Backdoor", "unseen_backdoor", Form::share_and_range},
    {"unseen", "By novelty", "unseen_backdoor_by_novelty"},
    {"", "False alarms", "false_alarm_rate"},
    {"", "On disturbed queries", "disturbed_alarm_rate"},
    {"evasion", "Probes", "probes", Form::count},
    {"evasion", "No alarm, before", "unnoticed_before"},
    {"evasion", "After", "unnoticed_after", Form::share_and_range},
    {"evasion", "Taken as benign", "benign_after"},
    {"evasion", "Margin, before", "margin_before", Form::odds},
    {"evasion", "After", "margin_after", Form::odds},
    {"evasion", "Incident at probe", "first_incident", Form::first_of},
});

std::string cell_of(const Json& figures, const Column& column) {
  if (!figures.contains(column.figure)) return "-";
  std::vector<double> runs;
  for (const Json& run : figures["by_run"].value(column.figure, Json::array())) {
    if (!run.is_null()) runs.push_back(run);
  }
  const Json& mean = figures[column.figure];
  if (mean.is_null()) return column.form == Form::first_of ? "none" : "-";
  if (column.form == Form::odds) return fmt::format("{:.1f}", mean.get<double>());
  std::string count = with_commas(std::lround(mean.get<double>()));
  if (column.form == Form::count) return count;
  if (column.form == Form::first_of)
    return count + (runs.size() == figures["runs"] ? "" : fmt::format(" (in {} of the runs)", runs.size()));
  std::string share = fmt::format("{:.1f}", 100 * mean.get<double>());
  if (column.form == Form::share || runs.size() < 2) return share;
  return fmt::format("{} ({:.0f} to {:.0f})", share, 100 * std::ranges::min(runs), 100 * std::ranges::max(runs));
}

}  // namespace

TextTable guard_columns(const Findings& findings) {
  TextTable table(findings.rows.size() + 1);
  for (const Column& column : columns) {
    if (!column.plot.empty() && std::ranges::count(findings.experiment.plots, column.plot) == 0) continue;
    table.front().emplace_back(column.heading);
    for (std::size_t i = 0; i < findings.rows.size(); ++i)
      table[i + 1].push_back(cell_of(findings.rows[i].figures, column));
  }
  return table;
}

}  // namespace sidelight::study
