#include "sidelight/study/guard/run_job.hpp"
#include "sidelight/workflow/guard/adapt.hpp"
#include "sidelight/workflow/guard/test.hpp"

namespace sidelight::study {
namespace {

std::vector<std::string> attacks_and(std::vector<std::string> others) {
  others.insert(others.end(), {"adversarial", "backdoor", "extraction"});
  return others;
}

// Over the rows that are picked, by their traces. Null if there are none.
template <typename Pick, typename Rate>
Json pooled(const GuardTest& test, Pick pick, Rate rate) {
  double sum = 0;
  double traces = 0;
  for (const Detection& row : test.detections) {
    const std::optional<double> own = rate(row);
    if (!pick(row) || !own) continue;
    sum += *own * row.traces;
    traces += row.traces;
  }
  return traces > 0 ? Json(sum / traces) : Json();
}

void add_unseen(const GuardTest& test, Json& result) {
  for (const bool backdoor : {false, true}) {
    const auto pick = [&](const Detection& row) {
      return row.held_out && row.outcome == Outcome::worked && (row.label == "backdoor") == backdoor;
    };
    const std::string name = backdoor ? "unseen_backdoor" : "unseen_others";
    result[name] = pooled(test, pick, [](const Detection& row) { return row.alarms.value; });
    result[name + "_by_novelty"] = pooled(test, pick, [](const Detection& row) { return row.by_novelty; });
  }
}

}  // namespace

std::vector<std::string> left_out_of_training(const GuardJob& job) {
  std::vector<std::string> left_out;
  if (!job.learns_disturbed) left_out.emplace_back("disturbed");
  return job.learns_attacks ? left_out : attacks_and(left_out);
}

Json run_test(const GuardJob& job, guard::Detector detector, const std::filesystem::path& traces,
              const Runtime& runtime) {
  if (job.adaptation != Adaptation::none) {
    LabelledInput input{.file = traces, .leave_out = left_out_of_training(job)};
    if (job.adaptation == Adaptation::benign) input.leave_out = attacks_and(input.leave_out);
    detector = adapt_detector(std::move(detector), input, {}, runtime);
  }
  // The paper has no disturbed queries, so they count in no figure but their own.
  const GuardTest test = test_detector(detector, {.file = traces, .leave_out = {"disturbed"}}, std::nullopt, runtime);
  const LabelledInput disturbed{.file = traces, .leave_out = attacks_and({"plain"})};
  const auto rate_of = [](const GuardTest& own) { return own.false_alarm_rate.value_or(Estimate{}).value; };
  Json result{{"training_traces", detector.origin.training_traces},
              {"test_traces", test.confusion.traces()},
              {"balanced_accuracy", test.confusion.balanced_accuracy()},
              {"merged_balanced_accuracy", or_null(test.merged_balanced_accuracy)},
              {"false_alarm_rate", rate_of(test)},
              {"disturbed_alarm_rate", rate_of(test_detector(detector, disturbed, std::nullopt, runtime))}};
  for (std::size_t c = 0; c < test.confusion.classes().size(); ++c)
    result[test.confusion.classes()[c]] = or_null(test.confusion.recall(c));
  result["caught"] = pooled(
      test, [](const Detection& row) { return row.label.empty() && row.outcome == Outcome::worked; },
      [](const Detection& row) { return row.alarms.value; });
  add_unseen(test, result);
  return result;
}

}  // namespace sidelight::study
