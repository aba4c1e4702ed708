#include "sidelight/model/detector_file.hpp"

#include <fmt/format.h>

#include "sidelight/model/judge_storage.hpp"
#include "sidelight/model/transform_storage.hpp"

namespace sidelight {
namespace {

using namespace guard;

constexpr ArchiveKind detector_kind{"detector", detector_format_version, "sidelight guard train"};

std::string judge_group(std::size_t index) { return fmt::format("judges/{}/", index); }
std::string specialist_group(std::size_t index) { return fmt::format("specialists/{}/", index); }

Json entry_of(const Panel& panel) {
  Json entry{{"weights", panel.weights}, {"benign_traces", panel.benign_scores.size()}, {"tails", Json::array()}};
  for (const auto& [odds, share, scale] : panel.tails)
    entry["tails"].push_back({{"odds", odds}, {"share", share}, {"scale", scale}});
  return entry;
}

void write_panel(const Panel& panel, const std::string& name, ArchiveWriter& archive) {
  if (!panel.benign_scores.empty()) archive.write(name + "/benign_scores", panel.benign_scores);
}

Panel read_panel(const Json& manifest, const std::string& name, const ArchiveReader& archive) {
  const Json& entry = manifest.at(name);
  Panel panel{entry.at("weights")};
  if (entry.at("benign_traces") != 0) panel.benign_scores = archive.read<double>(name + "/benign_scores");
  for (const Json& tail : entry.at("tails"))
    panel.tails.push_back({tail.at("odds"), tail.at("share"), tail.at("scale")});
  return panel;
}

Json entry_of(const Baseline& baseline) {
  const auto pair = [](Bounds bounds) { return Json{bounds.low, bounds.high}; };
  const Sampling& sampling = baseline.sampling;
  return {{"readings_per_second", sampling.readings_per_second},
          {"average", sampling.average},
          {"full_scale", sampling.full_scale},
          {"trigger_at", or_null(sampling.trigger_at)},
          {"delays", sampling.delays},
          {"ripple", baseline.ripple},
          {"level_flicker", baseline.level_flicker},
          {"noise_flicker", baseline.noise_flicker},
          {"least_activity", baseline.least_activity},
          {"lead", baseline.lead},
          {"length", baseline.length},
          {"one_victim", baseline.one_victim},
          {"usual_level", pair(baseline.usual_level)},
          {"level", pair(baseline.level)},
          {"log_noise", pair(baseline.log_noise)},
          {"swing", pair(baseline.swing)},
          {"least_range", baseline.least_range},
          {"most_clipped", baseline.most_clipped},
          {"least_in_step", baseline.least_in_step}};
}

std::optional<std::size_t> optional_count(const Json& count) {
  return count.is_null() ? std::nullopt : std::optional(count.get<std::size_t>());
}

Baseline read_baseline(const Json& entry, std::size_t samples) {
  const auto bounds = [&](const char* name) { return Bounds{entry.at(name).at(0), entry.at(name).at(1)}; };
  return {.sampling = {entry.at("readings_per_second"), entry.at("average"), entry.at("full_scale"),
                       optional_count(entry.at("trigger_at")), entry.at("delays")},
          .samples = samples,
          .ripple = entry.at("ripple"),
          .level_flicker = entry.at("level_flicker"),
          .noise_flicker = entry.at("noise_flicker"),
          .least_activity = entry.at("least_activity"),
          .lead = entry.at("lead"),
          .length = entry.at("length"),
          .one_victim = entry.at("one_victim"),
          .usual_level = bounds("usual_level"),
          .level = bounds("level"),
          .log_noise = bounds("log_noise"),
          .swing = bounds("swing"),
          .least_range = entry.at("least_range"),
          .most_clipped = entry.at("most_clipped"),
          .least_in_step = entry.at("least_in_step")};
}

bool is_consistent(const Baseline& baseline) {
  return baseline.ripple >= 1 && 2 * baseline.edge() <= baseline.samples && baseline.lead < baseline.samples &&
         baseline.length >= 1 && baseline.length <= baseline.samples &&
         baseline.sampling.trigger_at < baseline.samples && baseline.usual_level.low <= baseline.usual_level.high;
}

void write_novelty(const Novelty& novelty, ArchiveWriter& archive) {
  archive.write("novelty/mean", novelty.mean);
  archive.write("novelty/scale", novelty.scale);
  archive.write("novelty/directions", novelty.directions);
  archive.write("novelty/weights", novelty.weights);
  if (novelty.is_focused()) archive.write("novelty/links", novelty.links);
  archive.write("novelty/centre", novelty.centre);
  archive.write("novelty/spread", novelty.spread);
}

std::optional<Novelty> read_novelty(const Json& entry, const ArchiveReader& archive) {
  if (entry.is_null()) return std::nullopt;
  const auto floats = [&](const std::string& name, std::size_t in_segment) {
    std::vector<float> values = archive.read<float>("novelty/" + name);
    if (values.size() != entry.at("segments").get<std::size_t>() * in_segment)
      archive.fail_damaged("its novelty has arrays of the wrong size");
    return values;
  };
  Novelty novelty{entry.at("first"),
                  floats("mean", Novelty::segment),
                  floats("scale", Novelty::segment),
                  archive.read<std::int8_t>("novelty/directions"),
                  floats("weights", Novelty::rank),
                  entry.at("focused") ? archive.read<std::uint32_t>("novelty/links") : std::vector<std::uint32_t>(),
                  floats("centre", Novelty::signs),
                  floats("spread", Novelty::signs),
                  entry.at("offset"),
                  entry.at("slope")};
  const bool links_fit = !novelty.is_focused() || (novelty.links.size() == novelty.segments() * Novelty::linked &&
                                                   std::ranges::max(novelty.links) < novelty.segments());
  if (novelty.directions.size() != novelty.mean.size() * Novelty::rank || !links_fit)
    archive.fail_damaged("its novelty has arrays of the wrong size");
  return novelty;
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
  return {entry.at("victim"), std::move(pattern),
          entry.contains("view") ? std::optional(read_judge(entry, group, archive, detector)) : std::nullopt,
          entry.at("distinct")};
}

Origin read_origin(const Json& manifest, const ArchiveReader& archive) {
  return {.sidelight_version = manifest.at("sidelight_version"),
          .trace_file = manifest.at("trace_file"),
          .simulation = manifest.at("simulation"),
          .adapted_to = manifest.at("adapted_to").is_null() ? "" : manifest.at("adapted_to"),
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
           !(used && classes.benign &&
             (panel.benign_scores.empty() || panel.tails.size() != classes.of_group.size() + 1));
  };
  return classes.benign.value_or(0) < classes.count() && classes.log_prior.size() == classes.count() &&
         !classes.of_group.empty() && std::ranges::max(classes.of_group) < classes.count() && detector.ripple >= 1 &&
         detector.ripple <= detector.samples && is_consistent(detector.baseline) && fits(detector.strangers, true) &&
         fits(detector.enrolled, !detector.specialists.empty());
}

}  // namespace

Json manifest_of(const Detector& detector) {
  const Origin& from = detector.origin;
  const Classes& classes = detector.classes;
  const std::optional<Novelty>& novelty = detector.novelty;
  Json manifest{{"sidelight_version", from.sidelight_version},
                {"trace_file", from.trace_file},
                {"simulation", from.simulation},
                {"adapted_to", or_null(from.adapted_to)},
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
                {"baseline", entry_of(detector.baseline)},
                {"transforms", entries_of(detector.transforms)},
                {"novelty", novelty ? Json{{"first", novelty->first},
                                           {"segments", novelty->segments()},
                                           {"focused", novelty->is_focused()},
                                           {"offset", novelty->offset},
                                           {"slope", novelty->slope}}
                                    : Json()},
                {"judges", Json::array()},
                {"specialists", Json::array()}};
  for (const Judge& judge : detector.judges) manifest["judges"].push_back(entry_of(judge, classes));
  for (const auto& [victim, pattern, judge, distinct] : detector.specialists) {
    Json entry{
        {"victim", victim}, {"reach", pattern.reach}, {"least_match", pattern.least_match}, {"distinct", distinct}};
    if (judge) entry.update(entry_of(*judge, classes));
    manifest["specialists"].push_back(std::move(entry));
  }
  return manifest;
}

void save_detector(const Detector& detector, const std::filesystem::path& path) {
  save_archive(path, detector_kind, [&](ArchiveWriter& archive) {
    archive.write("fingerprints", detector.origin.fingerprints);
    write_transforms(detector.transforms, archive);
    if (detector.novelty) write_novelty(*detector.novelty, archive);
    write_panel(detector.strangers, "strangers", archive);
    write_panel(detector.enrolled, "enrolled", archive);
    for (std::size_t i = 0; i < detector.judges.size(); ++i) write_judge(detector.judges[i], judge_group(i), archive);
    for (std::size_t i = 0; i < detector.specialists.size(); ++i) {
      const auto& [victim, pattern, judge, distinct] = detector.specialists[i];
      const auto* parts = reinterpret_cast<const float*>(pattern.filter.data());
      archive.write(specialist_group(i) + "filter", std::vector(parts, parts + 2 * pattern.filter.size()));
      archive.write(specialist_group(i) + "timbre", pattern.timbre);
      if (judge) write_judge(*judge, specialist_group(i), archive);
    }
    return manifest_of(detector);
  });
}

Detector load_detector(const std::filesystem::path& path) {
  Detector detector;
  load_archive(path, detector_kind, [&](const Json& manifest, const ArchiveReader& archive) {
    detector = {.classes = {manifest.at("classes"), optional_count(manifest.at("benign")),
                            manifest.at("class_of_output"), manifest.at("log_prior")},
                .samples = manifest.at("samples"),
                .ripple = manifest.at("ripple"),
                .strangers = read_panel(manifest, "strangers", archive),
                .enrolled = read_panel(manifest, "enrolled", archive),
                .false_alarm_rate = manifest.at("false_alarms"),
                .novelty = read_novelty(manifest.at("novelty"), archive),
                .baseline = read_baseline(manifest.at("baseline"), manifest.at("samples")),
                .origin = read_origin(manifest, archive),
                .transforms = read_transforms(manifest.at("transforms"), manifest.at("samples"), archive)};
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
