#include "sidelight/workflow/classical/passes.hpp"

#include "sidelight/core/parallel.hpp"
#include "sidelight/model/packed.hpp"
#include "sidelight/workflow/classical/travel.hpp"
#include "sidelight/workflow/remote.hpp"

namespace sidelight {
namespace {

// Jobs follow from the traces alone, so that a result does not depend on the workers.
constexpr std::size_t most_jobs = 128;

// Takes the results in the order of the jobs.
void hand_out_in_order(std::size_t count, const std::function<Json(std::size_t)>& job_at, const Runtime& runtime,
                       const std::function<void(const Json&)>& take) {
  std::map<std::size_t, Json> early;
  std::size_t next = 0;
  hand_out(count, job_at, "Summing on the cluster", runtime, [&](std::size_t place, const Json& result) {
    early[place] = result;
    for (; early.contains(next); early.erase(next++)) take(early[next]);
  });
}

// Each job gives a part for each target.
template <typename Result, typename Parse>
std::vector<Result> by_bands(const ExaminedSet& set, Json job, const Runtime& runtime, Parse parse) {
  check_testable(set.traces());
  const std::size_t samples = set.traces().samples();
  const std::size_t width = std::max<std::size_t>(divide_up(samples, most_jobs * 32), 8) * 32;
  job["set"] = set.recipe();
  const auto job_at = [&](std::size_t band) {
    job["band"] = {band * width, std::min(width, samples - band * width)};
    return job;
  };
  std::vector<Result> joined;
  hand_out_in_order(divide_up(samples, width), job_at, runtime, [&](const Json& parts) {
    joined.resize(parts.size());
    for (std::size_t i = 0; i < parts.size(); ++i) joined[i].append(parse(parts[i]));
  });
  return joined;
}

Json part_of(const Snr& snr) { return {packed(snr.by_sample), snr.classes, snr.peak, snr.threshold}; }
Snr snr_from(const Json& part) { return {unpacked<float>(part.at(0)), part.at(1), part.at(2), part.at(3)}; }

Json part_of(const Correlations& found) {
  return {packed(found.peaks), packed(found.leader), packed(found.leading), packed(found.following)};
}
Correlations correlations_from(const Json& part) {
  return {unpacked<KeyTotals>(part.at(0)), unpacked<std::uint8_t>(part.at(1)), unpacked<float>(part.at(2)),
          unpacked<float>(part.at(3))};
}

Json part_of(const PowerSums& sums) { return packed(sums.state()); }

template <typename Result>
Json parts_of(const std::vector<Result>& results) {
  Json parts = Json::array();
  for (const Result& result : results) parts.push_back(part_of(result));
  return parts;
}

std::vector<PowerSums> by_stretches(const ExaminedSet& set, const Band& band, const std::vector<bool>& second,
                                    std::size_t orders, const Runtime& runtime) {
  const std::size_t count = std::clamp<std::size_t>(second.size() / 4096, 1, most_jobs);
  const auto job_at = [&](std::size_t place) -> Json {
    const Share stretch = share_of(place, count, second.size());
    return {
        {"pass", "ttest"},
        {"set", set.recipe()},
        {"band", {band.first_sample, band.traces.samples()}},
        {"first", stretch.first},
        {"orders", orders},
        {"labels", packed(std::vector<std::uint8_t>(second.begin() + stretch.first, second.begin() + stretch.last))}};
  };
  std::vector<PowerSums> groups;
  hand_out_in_order(count, job_at, runtime, [&](const Json& parts) {
    for (std::size_t group = 0; group < 2; ++group) {
      const PowerSums own(unpacked<double>(parts.at(group)), 2 * orders);
      if (groups.size() == group) {
        groups.push_back(own);
      } else if (groups[group].traces() == 0) {
        groups[group] = own;
      } else {
        groups[group].merge(own);
      }
    }
  });
  return groups;
}

}  // namespace

std::vector<Snr> snr_pass(const ExaminedSet& set, const Aim& aim, const Runtime& runtime) {
  if (set.recipe().is_null()) return measure_snr(set.traces(), formulas_of(aim).formulas, set.key(), runtime);
  return by_bands<Snr>(set, {{"pass", "snr"}, {"aim", to_json(aim)}}, runtime, snr_from);
}

Snr snr_pass(const ExaminedSet& set, const std::vector<std::uint8_t>& labels, const Runtime& runtime) {
  if (set.recipe().is_null()) return measure_snr(set.traces(), labels, runtime);
  return by_bands<Snr>(set, {{"pass", "snr"}, {"labels", packed(labels)}}, runtime, snr_from).front();
}

std::vector<Correlations> cpa_pass(const ExaminedSet& set, const Aim& aim, const std::vector<std::size_t>& counts,
                                   const Runtime& runtime) {
  if (set.recipe().is_null())
    return correlate(set.traces(), {formulas_of(aim).formulas, set.key_varies()}, counts, runtime);
  return by_bands<Correlations>(set, {{"pass", "cpa"}, {"aim", to_json(aim)}, {"counts", counts}}, runtime,
                                correlations_from);
}

TTest ttest_pass(const ExaminedSet& set, const std::vector<bool>& second, std::size_t orders, double false_alarms,
                 const Runtime& runtime) {
  if (set.recipe().is_null()) return t_test(set.traces(), second, orders, false_alarms, runtime);
  return t_test(set.traces(), second, orders, false_alarms, runtime,
                [&](const Band& band) { return by_stretches(set, band, second, orders, runtime); });
}

Json run_pass(const Json& job, const Runtime& runtime) {
  const ExaminedSet set(job.at("set"), runtime);
  const TraceSet band = set.traces().window({job.at("band").at(0), job.at("band").at(1)});
  const std::size_t samples = set.traces().samples();
  if (job.contains("aim")) {
    const std::vector<Formula> formulas = formulas_of(aim_from(job["aim"])).formulas;
    if (job.at("pass") == "snr") return parts_of(measure_snr(band, formulas, set.key(), runtime, samples));
    return parts_of(
        correlate(band, {formulas, set.key_varies()}, job.at("counts").get<std::vector<std::size_t>>(), runtime));
  }
  const auto labels = unpacked<std::uint8_t>(job.at("labels"));
  if (job.at("pass") == "snr") return parts_of(std::vector{measure_snr(band, labels, runtime, samples)});
  const Band stretch{band.slice(job.at("first"), labels.size()), 0, [&](std::size_t) { runtime.throw_if_cancelled(); }};
  return parts_of(sum_groups(stretch, {labels.begin(), labels.end()}, job.at("orders"), runtime.threads));
}

}  // namespace sidelight
