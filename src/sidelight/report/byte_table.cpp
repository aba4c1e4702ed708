#include "sidelight/report/byte_table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "sidelight/core/text.hpp"

namespace sidelight {
namespace {

std::string traces_cell(const RankCurve& curve) {
  const auto [value, low, high] = curve.traces_to_90();
  if (!value) return "over " + with_commas(curve.traces.back());
  return fmt::format("{} ({} to {})", with_commas(*value), with_commas(low.value_or(*value)),
                     high ? with_commas(*high) : "?");
}

}  // namespace

TextTable byte_table(const Evaluation& evaluation) {
  const bool measured = evaluation.bytes.front().measurement.has_value();
  const std::string guess = evaluation.attack_set.key_varies ? "Offset" : "Guess";
  TextTable table{measured ? std::vector<std::string>{"Byte", guess, "Rank", "Traces to 90%", "Bits a trace", "Finding"}
                           : std::vector<std::string>{"Byte", guess, "Probability"}};
  for (const ByteResult& byte : evaluation.bytes) {
    std::vector<std::string>& row = table.emplace_back();
    row = {std::to_string(byte.index), aes::to_hex({&byte.guess.key, 1})};
    if (!byte.measurement) {
      row.push_back(fmt::format("{:.3f}", byte.guess.probability));
      continue;
    }
    const Estimate& bits = byte.measurement->perceived_information;
    row.insert(
        row.end(),
        {fmt::format("{}", byte.rank.value_or(0)), traces_cell(byte.measurement->curve(evaluation.options.likelihood)),
         fmt::format("{:.4f} ± {:.4f}", bits.value, bits.high - bits.value), finding_names.of(byte.finding)});
  }
  return table;
}

std::string key_rank_line(const Evaluation& evaluation) {
  if (!evaluation.key_rank) return {};
  const auto [low, high] = evaluation.key_rank->bounds.back();
  // Small ranks are whole numbers; larger ones are rounded outwards.
  const bool small = high < 16;
  const std::string from =
      small ? with_commas(std::lround(std::exp2(low))) : fmt::format("2^{:.1f}", std::floor(low * 10) / 10);
  const std::string to =
      small ? with_commas(std::lround(std::exp2(high))) : fmt::format("2^{:.1f}", std::ceil(high * 10) / 10);
  return fmt::format("{} of 2^{}, with all attack traces", from == to ? from : from + " to " + to,
                     8 * evaluation.bytes.size());
}

TextTable predictor_table(const Model& model) {
  TextTable table{{"Byte", "Kept", "Bits a held-out trace"}};
  for (const Predictor& predictor : model.predictors) {
    std::vector<std::string> names;
    std::vector<std::string> bits;
    for (const Trial& trial : predictor.candidates) {
      const auto member = std::ranges::find(predictor.members, trial.name, &Member::name);
      if (member == predictor.members.end()) continue;
      names.push_back(model.provenance.effort ? trial.name : fmt::format("epoch {}", member->trained.best_epoch));
      bits.push_back(fmt::format("{:.4f}", trial.bits));
    }
    table.push_back({std::to_string(predictor.target.byte), fmt::format("{}", fmt::join(names, ", ")),
                     fmt::format("{}", fmt::join(bits, ", "))});
  }
  return table;
}

}  // namespace sidelight
