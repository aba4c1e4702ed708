#include "sidelight/leakage/custom_leakage.hpp"

#include <fmt/format.h>

#include "sidelight/core/random.hpp"

namespace sidelight {
namespace {

std::vector<double> prior_of(const CustomLeakage& leakage, std::size_t classes) {
  constexpr std::size_t rows = 256;
  // A class that the draws miss is rare, and not impossible.
  constexpr double floor = 0.01;
  std::vector<double> prior(classes, floor / (rows * key_candidates + floor * classes));
  std::vector<std::vector<std::uint32_t>> columns(aes::block_bytes + leakage.extras.size());
  for (std::size_t at = 0; at < columns.size(); ++at) columns[at] = Random(0, Stream::features, at).permutation(rows);
  std::vector<std::uint8_t> row(columns.size());
  for (std::size_t i = 0; i < rows; ++i) {
    for (std::size_t at = 0; at < row.size(); ++at) row[at] = columns[at][i];
    for (const std::uint8_t label : leakage.labels(leakage.bytes.begin()->first, row))
      prior[label] += 1 / (rows * key_candidates + floor * classes);
  }
  return prior;
}

std::size_t place_of(const Input& input, CustomLeakage& leakage) {
  const bool is_text = input.field == (leakage.round == Round::last ? "ciphertext" : "plaintext");
  if (is_text && input.index && *input.index < aes::block_bytes) return *input.index;
  if (input.is_key()) return 0;
  const std::size_t place = std::ranges::find(leakage.extras, input) - leakage.extras.begin();
  if (place == leakage.extras.size()) leakage.extras.push_back(input);
  return aes::block_bytes + place;
}

CustomLeakage compile(const Expression& expression, std::span<const std::size_t> bytes, Round keyless_round) {
  CustomLeakage leakage{expression, keyless_round};
  std::size_t highest = 0;
  for (const std::size_t byte : bytes) {
    const Formula formula(expression, byte);
    leakage.has_key = !formula.key_inputs().empty();
    if (leakage.has_key) {
      const Input& key = guessed_input(formula, expression);
      if (key.index != byte) {
        throw UsageError(
            fmt::format("the target '{}' reads key byte {} where byte {} is attacked; write {}[i], or choose --byte {}",
                        expression.text, key.index.value_or(0), byte, key.field, key.index.value_or(0)));
      }
      leakage.round = key.field == "key" ? Round::first : Round::last;
    }
    std::vector<std::size_t> places;
    for (const Input& input : formula.inputs()) places.push_back(place_of(input, leakage));
    leakage.is_identity = leakage.has_key && formula.inputs().size() == 2 && formula.highest() == 255;
    highest = std::max(highest, formula.highest());
    leakage.bytes.emplace(byte, CustomLeakage::AtByte{formula, std::move(places)});
  }
  if (leakage.bytes.empty() || leakage.bytes.begin()->second.formula.inputs().empty() || highest == 0)
    throw UsageError(
        fmt::format("the target '{}' is the same for every trace; make it depend on a field", expression.text));
  leakage.prior = prior_of(leakage, highest + 1);
  return leakage;
}

}  // namespace

const Input& guessed_input(const Formula& formula, const Expression& expression) {
  const std::vector<std::size_t> keys = formula.key_inputs();
  if (keys.size() != 1 || formula.inputs()[keys.front()].index.value_or(SIZE_MAX) >= aes::block_bytes) {
    throw UsageError(fmt::format(
        "the target '{}' reads {} bytes of the key; an attack guesses one, from key[0] to key[15] or of last_key{}",
        expression.text, keys.size(), keys.empty() ? ", and a mask is given with --mask" : ""));
  }
  return formula.inputs()[keys.front()];
}

void CustomLeakage::label(std::size_t byte, std::span<const std::uint8_t> row, std::span<const std::uint8_t> keys,
                          std::span<std::uint8_t> out) const {
  const auto& [formula, places] = bytes.at(byte);
  std::array<InputValues, Formula::most_inputs> inputs;
  for (std::size_t i = 0; i < places.size(); ++i)
    inputs[i] = formula.inputs()[i].is_key() ? InputValues{keys.data(), 1} : InputValues{&row[places[i]], 0};
  formula.run(inputs, out);
}

aes::ByteTable CustomLeakage::labels(std::size_t byte, std::span<const std::uint8_t> row) const {
  aes::ByteTable all;
  label(byte, row, every_byte, all);
  return all;
}

Leakage custom_leakage(const Expression& expression, std::span<const std::size_t> bytes, Round keyless_round) {
  CustomLeakage leakage = compile(expression, bytes, keyless_round);
  if (leakage.prior.size() == 256)
    leakage.weight = std::make_shared<const CustomLeakage>(
        compile({"hw(" + expression.text + ")", expression.tables}, bytes, keyless_round));
  return Leakage(std::make_shared<const CustomLeakage>(std::move(leakage)));
}

}  // namespace sidelight
