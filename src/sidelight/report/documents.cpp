#include "sidelight/report/documents.hpp"

#include <algorithm>
#include <cmath>

#include "sidelight/report/page.hpp"

namespace sidelight {
namespace {

// Bounds are rounded outwards to four decimals, which keeps a document small.
void add_estimates(Json& to, const std::string& name, const std::vector<Estimate>& estimates) {
  Json values = Json::array();
  Json lows = Json::array();
  Json highs = Json::array();
  for (const Estimate& estimate : estimates) {
    values.push_back(estimate.value);
    lows.push_back(std::floor(estimate.low * 1e4) / 1e4);
    highs.push_back(std::ceil(estimate.high * 1e4) / 1e4);
  }
  to[name] = std::move(values);
  to[name + "_low"] = std::move(lows);
  to[name + "_high"] = std::move(highs);
}

void add_traces_to_90(Json& to, const TracesTo90& traces) {
  to["traces_to_90"] = or_null(traces.value);
  to["traces_to_90_low"] = or_null(traces.low);
  to["traces_to_90_high"] = or_null(traces.high);
}

void add_success(Json& to, const RankCurve& curve) {
  add_traces_to_90(to, curve.traces_to_90());
  to["traces"] = curve.traces;
  add_estimates(to, "success_rate", curve.success_rate);
}

void add_curve(Json& to, const RankCurve& curve, Likelihood likelihood) {
  to["likelihood"] = likelihood_names.of(likelihood);
  add_success(to, curve);
  add_estimates(to, "guessing_entropy", curve.guessing_entropy);
}

Json entry_of(const ByteResult& byte, Likelihood likelihood) {
  Json entry{{"index", byte.index},
             {"guess", aes::to_hex({&byte.guess.key, 1})},
             {"guess_probability", byte.guess.probability},
             {"rank", rank_entry(byte.rank)},
             {"finding", finding_names.of(byte.finding)},
             {"perceived_information", nullptr},
             {"p_value", nullptr},
             {"control", nullptr}};
  const Measurement none;
  const Measurement& measured = byte.measurement ? *byte.measurement : none;
  if (byte.measurement) {
    entry["perceived_information"] = measured.perceived_information.value;
    entry["perceived_information_low"] = measured.perceived_information.low;
    entry["perceived_information_high"] = measured.perceived_information.high;
    entry["p_value"] = measured.p_value;
  }
  if (!measured.control.wrong_keys.empty()) {
    entry["control"] = {{"true_key", measured.control.true_key}, {"wrong_keys", measured.control.wrong_keys}};
  }
  const Likelihood other = likelihood == Likelihood::key ? Likelihood::label : Likelihood::key;
  add_curve(entry, measured.curve(likelihood), likelihood);
  add_curve(entry["other_likelihood"], measured.curve(other), other);
  return entry;
}

Json entry_of(const KeyRankCurve& curve) {
  Json entry{{"traces", curve.traces}, {"attacks", curve.attacks}};
  for (const RankBounds& bounds : curve.bounds) {
    entry["log2_low"].push_back(bounds.low);
    entry["log2_high"].push_back(bounds.high);
  }
  return entry;
}

Json entry_of(const EvidenceMap::Byte& evidence, std::size_t block, const Model& model) {
  const std::size_t peak =
      (std::ranges::max_element(evidence.relevance) - evidence.relevance.begin()) * block + block / 2;
  const std::vector<std::size_t> origin = origin_of(model.transforms, std::min(peak, model.samples() - 1));
  Json entry{{"block", block},
             {"aligned", evidence.aligned},
             {"peak_sample", origin.size() == 1 ? origin.front() : peak},
             {"mean_trace", evidence.mean_trace}};
  for (const double relevance : evidence.relevance) entry["relevance"].push_back(std::round(relevance * 1e3) / 1e3);
  return entry;
}

}  // namespace

Json rank_entry(std::optional<double> rank) {
  return rank && *rank == std::floor(*rank) ? Json(static_cast<int>(*rank)) : or_null(rank);
}

Json document_of(const Calibration& calibration) {
  Json document{{"device", calibration.device},
                {"simulated", calibration.simulated},
                {"delays", calibration.delays},
                {"taps", calibration.shape.taps},
                {"clock_hertz", calibration.shape.clock_hertz}};
  for (const auto& [delay, mean] : calibration.sensors)
    document["sensors"].push_back({{"coarse", delay.coarse}, {"fine", delay.fine}, {"mean_count", mean}});
  return document;
}

Json document_of(const ExportedQueries& exported) {
  Json document{{"folder", exported.folder.string()},
                {"victim", exported.victim},
                {"victim_accuracy", exported.accuracy},
                {"queries", exported.queries}};
  for (const auto& [name, threat] : guard::threat_names.entries)
    document["classes"][name] = exported.by_class.at(static_cast<std::size_t>(threat));
  return document;
}

Json document_of(const FileSummary& summary) {
  Json document{{"file", summary.file},
                {"format", summary.format},
                {"traces", summary.traces},
                {"samples", summary.samples},
                {"dtype", number_type_names.of(summary.type)},
                {"fields", Json::object()},
                {"key", or_null(summary.key)},
                {"attack_traces", or_null(summary.attack_traces)},
                {"attack_key", or_null(summary.attack_key)},
                {"simulated", !summary.simulation.empty()},
                {"simulation", or_null(summary.simulation)}};
  document["notes"] = summary.notes;
  if (const std::optional<Checkup>& checkup = summary.checkup) {
    document.update({{"checked_traces", checkup->traces},
                     {"lowest", checkup->lowest},
                     {"highest", checkup->highest},
                     {"over_range", checkup->over_range},
                     {"problems", Json::array()}});
    for (const auto& [kind, count, sentence] : checkup->problems)
      document["problems"].push_back({{"kind", kind}, {"count", count}, {"sentence", sentence}});
  }
  for (const FieldSummary& field : summary.fields) {
    document["fields"][field.name] = {{"width", field.width}, {"dtype", field.type_name()}};
  }
  return document;
}

Json document_of(const Evaluation& evaluation, const RunRecord& run) {
  const AttackSet& set = evaluation.attack_set;
  Json document{{"verdict", verdict_names.of(evaluation.verdict)},
                {"leakage_found", evaluation.verdict == Verdict::leakage_found},
                {"sentence", evaluation.sentence},
                {"notes", evaluation.notes},
                {"weakest_leak", or_null(evaluation.weakest_leak)},
                {"simulated", evaluation.simulated()},
                {"key", or_null(evaluation.guess.key)},
                {"round_key", or_null(evaluation.guess.round_key)},
                {"key_confirmed", or_null(evaluation.guess.confirmed)},
                {"leakage", evaluation.model.leakage().name()},
                {"likelihood", likelihood_names.of(evaluation.options.likelihood)}};
  add_traces_to_90(document, evaluation.traces_to_90());
  document["attack"] = {{"file", set.file},
                        {"first_trace", set.first},
                        {"traces", set.traces},
                        {"left_out", to_json(set.left_out)},
                        {"shift", set.shift},
                        {"key_known", set.key_known},
                        {"key_varies", set.key_varies},
                        {"simulation", or_null(set.simulation)},
                        {"draws", evaluation.options.draws.count},
                        {"seed", evaluation.options.draws.seed}};
  document["run"] = document_of(run);
  document["model"] = manifest_of(evaluation.model);
  document["all_bytes"] = nullptr;
  if (evaluation.all_bytes) add_success(document["all_bytes"], *evaluation.all_bytes);
  document["key_rank"] = evaluation.key_rank ? entry_of(*evaluation.key_rank) : Json();
  for (std::size_t place = 0; place < evaluation.bytes.size(); ++place) {
    document["bytes"].push_back(entry_of(evaluation.bytes[place], evaluation.options.likelihood));
    document["bytes"].back()["evidence"] =
        evaluation.evidence.bytes.empty()
            ? Json()
            : entry_of(evaluation.evidence.bytes[place], evaluation.evidence.block, evaluation.model);
  }
  return document;
}

}  // namespace sidelight
