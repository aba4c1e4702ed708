#include "sidelight/model/detector_file.hpp"

#include <fmt/format.h>

#include "sidelight/model/judge_storage.hpp"

namespace sidelight {
namespace {

using namespace guard;

constexpr ArchiveKind detector_kind{"detector", detector_format_version, "sidelight guard train"};

std::string judge_group(std::size_t index) { return fmt::format("judges/{}/", index); }
std::string specialist_group(std::size_t index) { return fmt::format("specialists/{}/", index); }

Json entry_of(const Panel& panel) {
  return {{"weights", panel.weights}, {"benign_traces", panel.benign_scores.size()}};
}

Panel read_panel(const Json& manifest, const std::string& name, const ArchiveReader& archive) {
  const Json& entry = manifest.at(name);
  return {entry.at("weights"),
          entry.at("benign_traces") == 0 ? std::vector<double>() : archive.read<double>(name + "/benign_scores")};
}

Specialist read_specialist(const Json& entry, const std::string& group, const ArchiveReader& archive,
                           const Detector& detector) {
  const std::vector<float> parts = archive.read<float>(group + "filter");
  Template pattern{{}, entry.at("reach"), entry.at("least_match"), archive.read<float>(group + "timbre")};
  for (std::size_t i = 0; i + 1 < parts.size(); i += 2) pattern.filter.emplace_back(parts[i], parts[i + 1]);
  if (pattern.filter.size() != Fourier::padded_length(detector.samples) / 2 + 1 || pattern.reach >= detector.samples ||
      pattern.timbre.size() != std::min(Template::bands, pattern.filter.size())) {
    archive.fail_damaged("a template does not fit its traces");
  }
  return {entry.at("victim"), std::move(pattern), read_judge(entry, group, archive, detector)};
}

Origin read_origin(const Json& manifest, const ArchiveReader& archive) {
  return {.sidelight_version = manifest.at("sidelight_version"),
          .trace_file = manifest.at("trace_file"),
          .simulation = manifest.at("simulation"),
          .preset = manifest.at("preset"),
          .training_traces = manifest.at("training_traces"),
          .validation_traces = manifest.at("validation_traces"),
          .flat_traces = manifest.at("flat_traces"),
          .validation_balanced_accuracy = manifest.at("validation_balanced_accuracy"),
          .seed = manifest.at("seed"),
          .threads = manifest.at("threads"),
          .fingerprints = archive.read<std::uint64_t>("fingerprints")};
}

bool is_consistent(const Detector& detector) {
  const Classes& classes = detector.classes;
  const auto fits = [&](const Panel& panel, bool used) {
    return panel.weights.size() == detector.judges.size() + 1 &&
           !(used && classes.benign && panel.benign_scores.empty());
  };
  return classes.benign.value_or(0) < classes.count() && classes.log_prior.size() == classes.count() &&
         !classes.of_group.empty() && std::ranges::max(classes.of_group) < classes.count() && detector.ripple >= 1 &&
         detector.ripple <= detector.samples && fits(detector.strangers, true) &&
         fits(detector.enrolled, !detector.specialists.empty());
}

}  // namespace

Json manifest_of(const Detector& detector) {
  const Origin& from = detector.origin;
  const Classes& classes = detector.classes;
  Json manifest{{"sidelight_version", from.sidelight_version},
                {"trace_file", from.trace_file},
                {"simulation", from.simulation},
                {"preset", from.preset},
                {"training_traces", from.training_traces},
                {"validation_traces", from.validation_traces},
                {"flat_traces", from.flat_traces},
                {"validation_balanced_accuracy", from.validation_balanced_accuracy},
                {"seed", from.seed},
                {"threads", from.threads},
                {"samples", detector.samples},
                {"ripple", detector.ripple},
                {"flops", detector.flops()},
                {"classes", classes.names},
                {"benign", or_null(classes.benign)},
                {"class_of_output", classes.of_group},
                {"log_prior", classes.log_prior},
                {"false_alarms", detector.false_alarm_rate},
                {"strangers", entry_of(detector.strangers)},
                {"enrolled", entry_of(detector.enrolled)},
                {"judges", Json::array()},
                {"specialists", Json::array()}};
  for (const Judge& judge : detector.judges) manifest["judges"].push_back(entry_of(judge, classes));
  for (const auto& [victim, pattern, judge] : detector.specialists) {
    Json entry{{"victim", victim}, {"reach", pattern.reach}, {"least_match", pattern.least_match}};
    entry.update(entry_of(judge, classes));
    manifest["specialists"].push_back(std::move(entry));
  }
  return manifest;
}

void save_detector(const Detector& detector, const std::filesystem::path& path) {
  save_archive(path, detector_kind, [&](ArchiveWriter& archive) {
    archive.write("fingerprints", detector.origin.fingerprints);
    if (!detector.strangers.benign_scores.empty())
      archive.write("strangers/benign_scores", detector.strangers.benign_scores);
    if (!detector.enrolled.benign_scores.empty())
      archive.write("enrolled/benign_scores", detector.enrolled.benign_scores);
    for (std::size_t i = 0; i < detector.judges.size(); ++i) write_judge(detector.judges[i], judge_group(i), archive);
    for (std::size_t i = 0; i < detector.specialists.size(); ++i) {
      const auto& [victim, pattern, judge] = detector.specialists[i];
      const auto* parts = reinterpret_cast<const float*>(pattern.filter.data());
      archive.write(specialist_group(i) + "filter", std::vector(parts, parts + 2 * pattern.filter.size()));
      archive.write(specialist_group(i) + "timbre", pattern.timbre);
      write_judge(judge, specialist_group(i), archive);
    }
    return manifest_of(detector);
  });
}

Detector load_detector(const std::filesystem::path& path) {
  Detector detector;
  load_archive(path, detector_kind, [&](const Json& manifest, const ArchiveReader& archive) {
    const Json& benign = manifest.at("benign");
    detector = {
        .classes = {manifest.at("classes"), benign.is_null() ? std::nullopt : std::optional(benign.get<std::size_t>()),
                    manifest.at("class_of_output"), manifest.at("log_prior")},
        .samples = manifest.at("samples"),
        .ripple = manifest.at("ripple"),
        .strangers = read_panel(manifest, "strangers", archive),
        .enrolled = read_panel(manifest, "enrolled", archive),
        .false_alarm_rate = manifest.at("false_alarms"),
        .origin = read_origin(manifest, archive)};
    if (detector.samples == 0 || detector.samples > max_samples) archive.fail_damaged("it has no trace length");
    for (const Json& entry : manifest.at("judges")) {
      detector.judges.push_back(read_judge(entry, judge_group(detector.judges.size()), archive, detector));
    }
    for (const Json& entry : manifest.at("specialists")) {
      detector.specialists.push_back(
          read_specialist(entry, specialist_group(detector.specialists.size()), archive, detector));
    }
    if (!is_consistent(detector)) archive.fail_damaged("its parts do not fit each other");
  });
  return detector;
}

}  // namespace sidelight
