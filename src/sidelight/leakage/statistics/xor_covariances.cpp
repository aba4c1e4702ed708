#include <bit>
#include <cmath>

#include "sidelight/core/parallel.hpp"
#include "sidelight/leakage/custom_leakage.hpp"
#include "sidelight/leakage/statistics/correlators.hpp"
#include "sidelight/numeric/walsh.hpp"

namespace sidelight {
namespace {

// A formula as f_0(x) + Σ_j b_j f_(j+1)(x), for x = text ⊕ key and the bits b_j of another byte.
struct Terms {
  Input text;
  Input key;
  std::optional<Input> other{};
  // [term][x]
  std::vector<ByteFunction> functions{};
  std::vector<float> spectra{};
  std::size_t first_grouping = 0;
};

void add_convolution(const ByteFunction& one, const ByteFunction& other, ByteFunction& sums) {
  std::ranges::transform(sums, xor_convolution(one, other), sums.begin(), std::plus());
}

std::optional<Terms> terms_of(const Formula& formula) {
  const std::size_t key = formula.key_inputs().front();
  const auto split = formula.by_difference(key);
  if (!split) return std::nullopt;
  const auto& [text, rest] = *split;
  Terms terms{formula.inputs()[text], formula.inputs()[key]};
  std::uint8_t other = 0;
  std::vector<InputValues> inputs(formula.inputs().size(), {&other, 0});
  inputs[key] = {every_byte.data(), 1};
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    if (input != key && rest.reads(input) && std::exchange(terms.other, formula.inputs()[input])) return std::nullopt;
  }
  std::vector<aes::ByteTable> values(terms.other ? 256 : 1);
  for (aes::ByteTable& row : values) {
    rest.run(inputs, row);
    ++other;
  }
  for (std::size_t b = 0; b < values.size(); ++b) {
    const std::size_t lowest_bit = b & (0 - b);
    for (std::size_t x = 0; x < 256; ++x) {
      if (values[b][x] + values[0][x] != values[b - lowest_bit][x] + values[lowest_bit][x]) return std::nullopt;
    }
    if (b != lowest_bit) continue;
    ByteFunction& function = terms.functions.emplace_back();
    for (std::size_t x = 0; x < 256; ++x) function[x] = values[b][x] - (b > 0 ? values[0][x] : 0);
    for (const double value : walsh_hadamard(function)) terms.spectra.push_back(value / 256);
  }
  return terms;
}

class XorCovariances final : public Covariances {
 public:
  XorCovariances(std::shared_ptr<const std::vector<Terms>> terms, std::size_t groupings, bool offsets,
                 const TraceSet& band)
      : terms_(std::move(terms)), offsets_(offsets), sums_(band, groupings, 256) {
    for (const Terms& own : *terms_) {
      pairs_.emplace_back(own.other ? 256 * 256 : 0);
      owners_.insert(owners_.end(), own.functions.size(), pairs_.size() - 1);
    }
  }

  void add(const TraceSet& band, FieldValues& fields, int threads) override {
    static constexpr std::uint8_t zero = 0;
    std::vector<std::array<InputValues, 3>> values;
    for (const Terms& own : *terms_) {
      values.push_back({fields.of(own.text), offsets_ ? fields.of(own.key) : InputValues{&zero, 0},
                        own.other ? fields.of(*own.other) : InputValues{&zero, 0}});
    }
    const auto label = [&](std::size_t grouping, std::span<std::uint16_t> labels) {
      const std::size_t formula = owners_[grouping];
      const std::size_t term = grouping - (*terms_)[formula].first_grouping;
      const auto [text, key, other] = values[formula];
      for (std::size_t i = 0; i < labels.size(); ++i)
        labels[i] = text.first[i * text.stride] ^ key.first[i * key.stride];
      for (std::size_t i = 0; term == 0 && !pairs_[formula].empty() && i < labels.size(); ++i)
        ++pairs_[formula][labels[i] * 256 + other.first[i * other.stride]];
      // Without a branch, which could not be foreseen.
      for (std::size_t i = 0; term > 0 && i < labels.size(); ++i) {
        const unsigned bit = other.first[i * other.stride] >> (term - 1) & 1U;
        labels[i] = bit * labels[i] + (1 - bit) * ClassSums::unclassed;
      }
    };
    sums_.add(band, label, threads);
  }

  void merge(const Covariances& other) override {
    const auto& same = dynamic_cast<const XorCovariances&>(other);
    sums_.merge(same.sums_);
    for (std::size_t i = 0; i < pairs_.size(); ++i)
      std::ranges::transform(pairs_[i], same.pairs_[i], pairs_[i].begin(), std::plus());
  }

  void solve(std::size_t cell, const Receiver& receive) const override {
    std::vector<double> room;
    auto [mean, scale] = sums_.totals(cell, room);
    for (double& value : scale) value = value > 0 ? 1 / std::sqrt(value) : 0;
    std::array<float, 256 * ClassSums::cell> out;
    for (std::size_t formula = 0; const Terms& own : *terms_) {
      statistics::xor_correlate(sums_.sums(cell, own.first_grouping, own.functions.size(), room),
                                sums_.counts(own.first_grouping), mean.data(), scale.data(), own.spectra, out.data());
      receive(formula++, out.data());
    }
  }

  // The square has a term for each pair of terms, whose weight is how often both bits were set.
  PredictionSums predictions(std::size_t formula) const override {
    const Terms& own = (*terms_)[formula];
    const std::size_t count = own.functions.size();
    std::vector<ByteFunction> weights(count * count);
    for (std::size_t c = 0; c < 256; ++c) {
      // Each entry becomes the count of the bytes that have all of its bits.
      std::array<std::uint32_t, 256> having{static_cast<std::uint32_t>(sums_.counts(own.first_grouping)[c])};
      if (own.other) std::copy_n(&pairs_[formula][c * 256], 256, having.begin());
      for (std::size_t bit = 1; own.other && bit < 256; bit *= 2) {
        for (std::size_t first = 0; first < 256; first += 2 * bit) {
          for (std::size_t b = first; b < first + bit; ++b) having[b] += having[b + bit];
        }
      }
      for (std::size_t pair = 0; pair < weights.size(); ++pair)
        weights[pair][c] = having[(1U << pair / count) >> 1U | (1U << pair % count) >> 1U];
    }
    PredictionSums result;
    for (std::size_t one = 0; one < count; ++one) {
      add_convolution(weights[one], own.functions[one], result.sums);
      for (std::size_t other = one; other < count; ++other) {
        ByteFunction product{};
        for (std::size_t x = 0; x < 256; ++x)
          product[x] = own.functions[one][x] * own.functions[other][x] * (one == other ? 1 : 2);
        add_convolution(weights[one * count + other], product, result.squares);
      }
    }
    return result;
  }

 private:
  std::shared_ptr<const std::vector<Terms>> terms_;
  bool offsets_;
  ClassSums sums_;
  // The formula of each grouping.
  std::vector<std::size_t> owners_;
  // For each formula with another byte, the count of traces by [text][that byte].
  std::vector<std::vector<std::uint32_t>> pairs_;
};

}  // namespace

std::optional<CovarianceMethod> xor_method(const Guesses& guesses, const TraceSet& traces) {
  const auto all = std::make_shared<std::vector<Terms>>();
  std::size_t groupings = 0;
  for (const Formula& formula : guesses.formulas) {
    std::optional<Terms> terms = terms_of(formula);
    if (!terms) return std::nullopt;
    terms->first_grouping = std::exchange(groupings, groupings + terms->functions.size());
    all->push_back(std::move(*terms));
  }
  return CovarianceMethod{ClassSums::bytes_for_sample(traces, groupings, 256),
                          [=, offsets = guesses.offsets](const TraceSet& band) {
                            return std::make_unique<XorCovariances>(all, groupings, offsets, band);
                          }};
}

}  // namespace sidelight
