#include "sidelight/study/averages.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace sidelight::study {
namespace {

template <typename Pick>
std::vector<Json> each(const std::vector<Json>& results, Pick pick) {
  std::vector<Json> picked(results.size());
  std::ranges::transform(results, picked.begin(), pick);
  return picked;
}

// Of numbers, or element by element of arrays, as far as the shortest goes.
Json mean(const std::vector<Json>& values) {  // NOLINT(misc-no-recursion): arrays of arrays
  if (values.front().is_number()) {
    double sum = 0;
    for (const Json& value : values) sum += value.get<double>();
    return std::round(sum / values.size() * 1e6) / 1e6;
  }
  Json means = Json::array();
  for (std::size_t i = 0, size = std::ranges::min_element(values, {}, &Json::size)->size(); i < size; ++i) {
    means.push_back(mean(each(values, [&](const Json& value) { return value[i]; })));
  }
  return means;
}

// A run that never reaches 90% counts as the slowest.
Json median(std::vector<Json> counts) {
  std::ranges::sort(counts, {}, [](const Json& count) { return count.is_null() ? HUGE_VAL : count.get<double>(); });
  const Json& upper = counts[counts.size() / 2];
  return upper.is_null() ? upper : Json((counts[(counts.size() - 1) / 2].get<double>() + upper.get<double>()) / 2);
}

Json pooled(const std::vector<Json>& outcomes) {
  const std::vector<Json> counts = each(outcomes, [](const Json& outcome) { return outcome["traces_to_90"]; });
  return {{"success_rate", mean(each(outcomes, [](const Json& outcome) { return outcome["success_rate"]; }))},
          {"traces_to_90", median(counts)},
          {"traces_to_90_by_run", counts},
          {"final_success_by_run", each(outcomes, [](const Json& outcome) { return outcome["success_rate"].back(); })}};
}

// By the area under the success rate, which still tells epochs apart where all end at 1.
Json best_of(const std::vector<Json>& outcomes, const std::vector<double>& traces) {
  std::vector<double> widths(traces.size());
  std::adjacent_difference(traces.begin(), traces.end(), widths.begin());
  return *std::ranges::max_element(outcomes, [&](const Json& first, const Json& second) {
    const auto area = [&](const std::vector<double>& rates) {
      return std::inner_product(rates.begin(), rates.end(), widths.begin(), 0.0);
    };
    return area(first["success_rate"]) < area(second["success_rate"]);
  });
}

void add_training(const std::vector<Json>& results, Json& figures) {
  for (const char* name : {"training_loss", "validation_loss", "kl_divergence"}) {
    figures["history"][name] = mean(each(results, [&](const Json& result) { return result["history"][name]; }));
    figures["kept"][name] = mean(each(results, [&](const Json& result) {
      return result["history"][name][result["kept_epoch"].get<std::size_t>() - 1];
    }));
  }
  figures["kept"]["epoch_by_run"] = each(results, [](const Json& result) { return result["kept_epoch"]; });
}

}  // namespace

Json average_numbers(const std::vector<Json>& results) {
  Json figures{{"runs", results.size()}};
  for (const Json& result : results) {
    for (const auto& entry : result.items()) {
      const std::string& name = entry.key();
      if (figures.contains(name)) continue;
      std::vector<Json> values = each(results, [&](const Json& own) { return own.value(name, Json()); });
      if (!entry.value().is_array()) figures["by_run"][name] = values;
      std::erase(values, Json());
      figures[name] = values.empty() ? Json() : mean(values);
    }
  }
  return figures;
}

Json average(std::vector<Json> results, Likelihood likelihood) {
  const std::string name = likelihood_names.of(likelihood);
  Json figures{{"likelihood", name}, {"runs", results.size()}};
  figures["diverged"] = std::erase_if(results, [](const Json& result) { return result.contains("diverged"); });
  if (results.empty()) return figures;
  figures["leakage_by_run"] = each(results, [](const Json& result) { return result["leakage"]; });
  if (results.front().contains("finding"))
    figures["finding_by_run"] = each(results, [](const Json& result) { return result["finding"]; });
  // Folds differ in length where traces were left out.
  figures["traces"] = std::ranges::min(each(results, [](const Json& result) { return result["traces"]; }), {},
                                       [](const Json& traces) { return traces.back(); });
  figures["kept"] = pooled(each(results, [&](const Json& result) { return result[name]["kept"]; }));
  if (results.front().contains("history")) add_training(results, figures);
  if (!results.front()[name].contains("by_epoch")) return figures;
  figures["best_on_attack_traces"] =
      pooled(each(results, [&](const Json& result) { return best_of(result[name]["by_epoch"], result["traces"]); }));
  figures["epochs"] = results.front()["epochs"];
  figures["success_by_epoch"] = mean(each(results, [&](const Json& result) {
    return Json(each(result[name]["by_epoch"], [](const Json& outcome) { return outcome["success_rate"]; }));
  }));
  return figures;
}

}  // namespace sidelight::study
