#include "sidelight/report/classical_reports.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "sidelight/core/text.hpp"
#include "sidelight/report/documents.hpp"

namespace sidelight {
namespace {

Json plot_of(std::string title, const Transforms& transforms, std::string_view y) {
  return {{"title", std::move(title)}, {"x", axis_of(transforms)}, {"y", y}, {"curves", Json::array()}};
}

Sheet blank_sheet(const SetRecord& set, std::string kind, bool leaks) {
  Sheet sheet{set.file, std::move(kind), !set.simulation.empty(), leaks ? "leakage found" : "no leakage found"};
  sheet.notes = set.notes;
  if (!set.transforms.empty()) sheet.caption = "Transforms: " + describe(set.transforms) + ". ";
  return sheet;
}

// A row for each sample, and a column for each curve.
TextTable sample_table(const Transforms& transforms, bool simulated,
                       const std::vector<std::pair<std::string, std::span<const float>>>& curves) {
  TextTable csv{{"sample", "simulated"}};
  for (const auto& [name, values] : curves) csv.front().push_back(inert_cell(name));
  for (std::size_t at = 0; at < curves.front().second.size(); ++at) {
    const std::vector<std::size_t> origin = origin_of(transforms, at);
    std::vector<std::string>& row = csv.emplace_back();
    row = {origin.empty() ? std::to_string(at) : fmt::format("{}", fmt::join(origin, " and ")),
           fmt::to_string(simulated)};
    for (const auto& [name, values] : curves) row.push_back(fmt::to_string(values[at]));
  }
  return csv;
}

std::vector<float> narrowed(const std::vector<double>& values) { return {values.begin(), values.end()}; }

std::string name_of(const SnrResult::Target& target) {
  return target.byte ? fmt::format("{}, byte {}", target.name, *target.byte) : target.name;
}

std::string sentence_of(const CpaResult& result) {
  const auto count = [&](auto holds) -> std::size_t { return std::ranges::count_if(result.bytes, holds); };
  const std::string with = fmt::format("with {} under {}", result.set.counted_traces(), result.leakage);
  if (result.bytes.front().key) {
    const std::size_t first = count([](const CpaResult::Byte& byte) { return byte.ranks.back() == 1; });
    return fmt::format("{} of {} rank{} first {}.", first, counted(result.bytes.size(), "key byte"),
                       first == 1 ? "s" : "", with);
  }
  if (result.guess.confirmed == true) return fmt::format("The key was found {}.", with);
  const std::size_t significant = count([](const CpaResult::Byte& byte) { return byte.significant; });
  return fmt::format("{} of {} correlate{} beyond chance {}.", significant, counted(result.bytes.size(), "key byte"),
                     significant == 1 ? "s" : "", with);
}

Json plot_of(const CpaResult::Byte& byte, const CpaResult& result) {
  const Correlations& own = byte.correlations;
  const std::uint8_t key = byte.key.value_or(byte.guess);
  std::vector<float> of_key(own.leader.size(), NAN);
  std::vector<float> of_others = own.following;
  for (std::size_t at = 0; at < of_key.size(); ++at)
    (own.leader[at] == key ? of_key : of_others)[at] = std::abs(own.leading[at]);
  const Transforms& transforms = result.set.transforms;
  Json plot = plot_of(fmt::format("Byte {}", byte.index), transforms, "Correlation, without its sign");
  plot["curves"] = {curve_of("The best other", of_others, transforms),
                    curve_of((byte.key ? "True key " : "Guess ") + aes::to_hex({&key, 1}), of_key, transforms)};
  plot["curves"][0]["role"] = "others";
  plot["curves"][1]["role"] = "key";
  plot["small"] = true;
  return plot;
}

}  // namespace

Sheet sheet_of(const FileSummary& file, bool drawn) {
  std::vector<std::string> fields;
  fields.reserve(file.fields.size());
  for (const FieldSummary& field : file.fields)
    fields.push_back(field.type ? fmt::format("{} ({} {})", field.name, field.width, field.type_name())
                                : field.name + " (text)");
  Sheet sheet{file.file,
              "checkup",
              !file.simulation.empty(),
              "test",
              "",
              {{"File", fmt::format("{} ({})", file.file, file.format)},
               {"Traces", with_commas(file.traces)},
               {"Samples", with_commas(file.samples) + " " + number_type_names.of(file.type)},
               {"Fields", fields.empty() ? "none" : fmt::format("{}", fmt::join(fields, ", "))},
               {"Key", file.key.empty() ? "not in the file" : file.key}},
              false,
              file.notes};
  TextTable& table = sheet.table;
  if (file.attack_traces) {
    table[1][1] += fmt::format(" ({} for profiling, {} for attack)", with_commas(file.traces - *file.attack_traces),
                               with_commas(*file.attack_traces));
    if (file.attack_key != file.key)
      table.push_back({"Attack key", file.attack_key.empty() ? "not in the file" : file.attack_key});
  }
  if (!file.simulation.empty()) table.push_back({"Origin", file.simulation});
  if (!file.checkup) return sheet;
  const Checkup& checkup = *file.checkup;
  if (checkup.lowest <= checkup.highest)
    table[2][1] += fmt::format(", from {:g} to {:g}", checkup.lowest, checkup.highest);
  const std::string checked =
      checkup.traces == file.traces ? "" : fmt::format(" in the {} at its two ends", counted(checkup.traces, "trace"));
  sheet.sentence = checkup.problems.empty()
                       ? "Nothing looks wrong" + checked + "."
                       : fmt::format("{} look{} wrong{}.", counted(checkup.problems.size(), "thing"),
                                     checkup.problems.size() == 1 ? "s" : "", checked);
  sheet.verdict = checkup.problems.empty() ? "test" : "inconclusive";
  for (auto next = sheet.notes.begin(); const Checkup::Problem& problem : checkup.problems)
    next = sheet.notes.insert(next, problem.sentence) + 1;
  if (!drawn || checkup.examples.empty()) return sheet;
  sheet.plots = {plot_of("Some traces", {}, "Value"), plot_of("Mean", {}, "Value"),
                 plot_of("Standard deviation", {}, "Value")};
  for (const auto& [trace, samples] : checkup.examples)
    sheet.plots[0]["curves"].push_back(curve_of(fmt::format("Trace {}", trace), narrowed(samples), {}));
  sheet.plots[1]["curves"].push_back(curve_of("Mean", narrowed(checkup.mean), {}));
  sheet.plots[2]["curves"].push_back(curve_of("Deviation", narrowed(checkup.deviation), {}));
  sheet.caption =
      "The mean and deviation are of up to 1,000 traces from all over the set. A long trace is drawn by its extremes; "
      "--window shows every sample of a part.";
  return sheet;
}

TextTable csv_of(const FileSummary& file) {
  const std::vector<float> mean = narrowed(file.checkup.value().mean);
  const std::vector<float> deviation = narrowed(file.checkup.value().deviation);
  return sample_table({}, !file.simulation.empty(), {{"mean", mean}, {"deviation", deviation}});
}

Sheet sheet_of(const SnrResult& result, bool drawn) {
  Sheet sheet = blank_sheet(result.set, "SNR", result.leaking() > 0);
  const Transforms& transforms = result.set.transforms;
  sheet.sentence =
      fmt::format("{} of {} leak{} beyond chance in {}.", result.leaking(), counted(result.targets.size(), "target"),
                  result.leaking() == 1 ? "s" : "", result.set.counted_traces());
  sheet.table = {{"Target", "Byte", "Classes", "Peak SNR", "At", "By chance", "Finding"}};
  for (std::size_t i = 0; i < result.targets.size(); ++i) {
    const auto& [name, byte, snr] = result.targets[i];
    sheet.table.push_back({name, byte ? std::to_string(*byte) : "-", std::to_string(snr.classes),
                           fmt::format("{:.4g}", snr.by_sample[snr.peak]), place_of(snr.peak, transforms),
                           snr.classes > 1 ? fmt::format("{:.4g}", snr.threshold) : "-", snr.leaks() ? "leaks" : "-"});
    if (!drawn) continue;
    if (i == 0 || name != result.targets[i - 1].name) sheet.plots.push_back(plot_of(name, transforms, "SNR"));
    Json& plot = sheet.plots.back();
    plot["curves"].push_back(curve_of(byte ? fmt::format("Byte {}", *byte) : name, snr.by_sample, transforms));
    if (snr.classes > 1 && (!plot.contains("bars") || plot["bars"][0] < snr.threshold))
      plot["bars"] = Json::array({snr.threshold});
  }
  sheet.caption += "Noise alone passes the dashed line, anywhere in any target, one time in a hundred.";
  return sheet;
}

Json document_of(const SnrResult& result) {
  Json document = document_of(result.set);
  document["leakage_found"] = result.leaking() > 0;
  for (const auto& [name, byte, snr] : result.targets) {
    Json entry{{"index", or_null(byte)},     {"target", name},
               {"classes", snr.classes},     {"peak", snr.by_sample[snr.peak]},
               {"threshold", snr.threshold}, {"leaks", snr.leaks()}};
    add_place(entry, snr.peak, result.set.transforms);
    entry["snr"] = snr.by_sample;
    document["bytes"].push_back(std::move(entry));
  }
  return document;
}

TextTable csv_of(const SnrResult& result) {
  std::vector<std::pair<std::string, std::span<const float>>> curves;
  curves.reserve(result.targets.size());
  for (const SnrResult::Target& target : result.targets) curves.emplace_back(name_of(target), target.snr.by_sample);
  return sample_table(result.set.transforms, !result.set.simulation.empty(), curves);
}

Sheet sheet_of(const TTestResult& result, bool drawn) {
  Sheet sheet = blank_sheet(result.set, "t-test", result.leaks());
  const TTest& test = result.test;
  const Transforms& transforms = result.set.transforms;
  std::vector<std::size_t> leaking;
  sheet.table = {{"Order", "Largest t", "At", fmt::format("Samples beyond {:.2f}", test.threshold)}};
  for (std::size_t order = 1; const auto& [t, beyond, peak] : test.orders) {
    if (beyond > 0) leaking.push_back(order);
    sheet.table.push_back(
        {std::to_string(order), fmt::format("{:.2f}", t[peak]), place_of(peak, transforms), with_commas(beyond)});
    Json& plot = sheet.plots.emplace_back(plot_of(fmt::format("Order {}", order++), transforms, "t"));
    if (drawn) plot["curves"].push_back(curve_of("t", t, transforms));
    plot["bars"] = {-test.threshold, test.threshold};
  }
  sheet.sentence = leaking.empty() ? fmt::format("No leakage found with {} by this test.", result.set.counted_traces())
                                   : fmt::format("Leakage found in {}, at order{} {}.", result.set.counted_traces(),
                                                 leaking.size() == 1 ? "" : "s", fmt::join(leaking, ", "));
  sheet.notes.insert(sheet.notes.begin(),
                     fmt::format("The groups are {} ({}) and {} ({}).", result.groups[0], with_commas(test.traces[0]),
                                 result.groups[1], with_commas(test.traces[1])));
  sheet.caption +=
      fmt::format("Noise alone passes the dashed lines, at any sample and order, at most {:g}% of the time.",
                  100 * result.false_alarms);
  return sheet;
}

Json document_of(const TTestResult& result) {
  Json document = document_of(result.set);
  document.update(
      {{"leakage_found", result.leaks()}, {"threshold", result.test.threshold}, {"false_alarms", result.false_alarms}});
  for (std::size_t group = 0; group < 2; ++group)
    document["groups"].push_back({{"name", result.groups[group]}, {"traces", result.test.traces[group]}});
  for (std::size_t order = 1; const auto& [t, beyond, peak] : result.test.orders) {
    Json entry{{"order", order++}, {"peak", t[peak]}, {"beyond", beyond}, {"leaks", beyond > 0}};
    add_place(entry, peak, result.set.transforms);
    entry["t"] = t;
    document["orders"].push_back(std::move(entry));
  }
  return document;
}

TextTable csv_of(const TTestResult& result) {
  std::vector<std::pair<std::string, std::span<const float>>> curves;
  curves.reserve(result.test.orders.size());
  for (const TTest::Order& order : result.test.orders)
    curves.emplace_back(fmt::format("order {}", curves.size() + 1), order.t);
  return sample_table(result.set.transforms, !result.set.simulation.empty(), curves);
}

Sheet sheet_of(const CpaResult& result, bool drawn) {
  Sheet sheet =
      blank_sheet(result.set, "correlation attack", std::ranges::any_of(result.bytes, &CpaResult::Byte::significant));
  const bool known = result.bytes.front().key.has_value();
  sheet.sentence = sentence_of(result);
  sheet.table = {{"Byte", result.key_varies ? "Offset" : "Guess", "Correlation", "Next best", "At", "First from"}};
  if (known) sheet.table.front().insert(sheet.table.front().begin() + 2, "Rank");
  Json& ranks = sheet.plots.emplace_back(Json{{"title", known ? "Rank of the true key" : "Rank of the last guess"},
                                              {"x", "Traces"},
                                              {"y", "Rank"},
                                              {"log_x", true},
                                              {"log_y", true}});
  for (const CpaResult::Byte& byte : result.bytes) {
    std::vector<std::string>& row = sheet.table.emplace_back();
    row = {std::to_string(byte.index),
           aes::to_hex({&byte.guess, 1}),
           fmt::format("{: .4f}", byte.correlation),
           fmt::format("{:.4f}", byte.runner_up),
           place_of(byte.sample, result.set.transforms),
           byte.traces_to_first ? counted(*byte.traces_to_first, "trace") : "-"};
    if (known) row.insert(row.begin() + 2, fmt::to_string(byte.ranks.back()));
    ranks["curves"].push_back({{"name", fmt::format("Byte {}", byte.index)}, {"x", result.counts}, {"y", byte.ranks}});
  }
  for (const CpaResult::Byte& byte : result.bytes) {
    if (drawn) sheet.plots.push_back(plot_of(byte, result));
  }
  if (const std::string guess = result.guess.describe(); !guess.empty()) sheet.notes.push_back("Best guess: " + guess);
  sheet.caption +=
      "Ranks are of one attack, on the traces in their order. Red marks the samples at which that key leads.";
  return sheet;
}

Json document_of(const CpaResult& result) {
  Json document = document_of(result.set);
  document.update({{"key", or_null(result.guess.key)},
                   {"round_key", or_null(result.guess.round_key)},
                   {"key_confirmed", or_null(result.guess.confirmed)},
                   {"key_varies", result.key_varies},
                   {"leakage", result.leakage},
                   {"order", result.order}});
  for (const CpaResult::Byte& byte : result.bytes) {
    Json entry{{"index", byte.index},
               {"guess", aes::to_hex({&byte.guess, 1})},
               {"rank", rank_entry(byte.key ? std::optional(byte.ranks.back()) : std::nullopt)},
               {"correlation", byte.correlation},
               {"next_best", byte.runner_up},
               {"significant", byte.significant}};
    add_place(entry, byte.sample, result.set.transforms);
    entry.update({{"traces_to_first", or_null(byte.traces_to_first)},
                  {"traces", result.counts},
                  {"ranks", byte.ranks},
                  {"peaks", byte.correlations.peaks.back()}});
    document["bytes"].push_back(std::move(entry));
  }
  return document;
}

TextTable csv_of(const CpaResult& result) {
  TextTable csv{{"byte", "traces", "rank", "correlation", "simulated"}};
  for (const CpaResult::Byte& byte : result.bytes) {
    for (std::size_t point = 0; point < result.counts.size(); ++point) {
      csv.push_back({std::to_string(byte.index), std::to_string(result.counts[point]),
                     fmt::to_string(byte.ranks[point]),
                     fmt::format("{:g}", byte.correlations.peaks[point][byte.key.value_or(byte.guess)]),
                     fmt::to_string(!result.set.simulation.empty())});
    }
  }
  return csv;
}

}  // namespace sidelight
