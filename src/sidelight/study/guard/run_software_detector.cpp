#include "sidelight/core/parallel.hpp"
#include "sidelight/study/guard/run_job.hpp"
#include "sidelight/testbed/software_detectors.hpp"
#include "sidelight/testbed/victim_file.hpp"

namespace sidelight::study {
namespace {

using namespace testbed;

constexpr std::size_t reference_images = 500;

bool is_disturbed(const LabelledTraces& data, std::uint32_t row) {
  return data.methods && data.methods->name_of(row).starts_with("disturbed");
}

// For each test query, whether it raised an alarm. Each victim has its threshold, from its benign training queries.
std::vector<std::uint8_t> alarms_of(const GuardJob& job, const LabelledTraces& data, const Runtime& runtime) {
  const Gallery gallery(job.simulation.gallery);
  const Images reference = gallery.for_victims().slice(0, std::min(reference_images, gallery.for_victims().count()));
  const ByteRows images = data.traces.read_bytes("image");
  const std::size_t victims = job.simulation.victims;
  std::vector<std::uint8_t> alarms(data.traces.size());
  parallel_for(runtime.threads, victims, [&](std::size_t index) {
    runtime.progress("Scoring", index, victims);
    const Victim victim = load_victim(job.simulation.victim_path(index), gallery);
    std::vector<std::uint32_t> rows;
    Images own{{}, reference.shape};
    const Share share = share_of(index, victims, data.traces.size());
    for (std::uint32_t row = share.first; row < share.last; ++row) {
      const bool sets_threshold =
          data.labels.name_of(row) == "benign" && (job.learns_disturbed || !is_disturbed(data, row));
      if (data.splits[row] == guard::Split::training && !sets_threshold) continue;
      rows.push_back(row);
      own.add(images.row(row), 0);
    }
    const std::vector<double> scores = job.detector == DetectorKind::feature_squeezing
                                           ? feature_squeezing(victim, own)
                                           : kernel_density(victim, own, reference);
    guard::Panel panel;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (data.splits[rows[i]] == guard::Split::training) panel.benign_scores.push_back(scores[i]);
    }
    std::ranges::sort(panel.benign_scores, std::greater());
    const double threshold =
        panel.threshold(job.training.false_alarm_rate.value_or(guard::Detector{}.false_alarm_rate));
    for (std::size_t i = 0; i < rows.size(); ++i) alarms[rows[i]] = scores[i] > threshold ? 1 : 0;
  });
  return alarms;
}

}  // namespace

// It names no class, so a class's figure is the share that raised an alarm, or for benign queries did not.
Json run_software_detector(const GuardJob& job, const std::filesystem::path& traces, const Runtime& runtime) {
  const LabelledTraces data({traces}, Purpose::test, runtime);
  const std::vector<std::uint8_t> alarms = alarms_of(job, data, runtime);
  std::map<std::string, std::vector<double>> outcomes;
  std::size_t tested = 0;
  for (const std::uint32_t row : data.chosen) {
    const std::string& label = data.labels.name_of(row);
    const auto count = [&](const std::string& name) { outcomes[name].push_back(alarms[row]); };
    if (data.splits[row] == guard::Split::held_out) {
      if (data.worked[row] == true) count(label == "backdoor" ? "unseen_backdoor" : "unseen_others");
    } else if (is_disturbed(data, row)) {
      count("disturbed_alarm_rate");
    } else {
      ++tested;
      count(label == "benign" ? "false_alarm_rate" : label);
      if (data.worked[row] == true) count("caught");
    }
  }
  Json result{{"test_traces", tested}};
  for (const auto& [name, own] : outcomes) result[name] = std::reduce(own.begin(), own.end()) / own.size();
  result["benign"] = 1 - result["false_alarm_rate"].get<double>();
  return result;
}

}  // namespace sidelight::study
