#include "sidelight/leakage/formula.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <utility>

namespace sidelight {
namespace {

using Code = Formula::Code;
constexpr std::size_t batch = 256;

// Calls use(operation), so that a loop chooses it only once.
template <typename Use>
auto with_operation(Code code, Use use) {
  switch (code) {
    case Code::bit_or: return use(std::bit_or());
    case Code::bit_xor: return use(std::bit_xor());
    case Code::bit_and: return use(std::bit_and());
    case Code::shift_left: return use([](int left, int right) { return left << right; });
    case Code::shift_right: return use([](int left, int right) { return left >> right; });
    case Code::add: return use(std::plus());
    case Code::subtract: return use(std::minus());
    case Code::multiply: return use(std::multiplies());
    case Code::divide: return use(std::divides());
    default: return use(std::modulus());
  }
}

bool is_input(const Formula::Step& step, std::size_t input) {
  return step.code == Code::input && std::cmp_equal(step.value, input);
}

}  // namespace

int Formula::apply(Code code, int left, int right) {
  return with_operation(code, [&](auto operation) { return operation(left, right); });
}

std::vector<std::size_t> Formula::key_inputs() const {
  std::vector<std::size_t> places;
  for (std::size_t place = 0; place < inputs_.size(); ++place) {
    if (inputs_[place].is_key()) places.push_back(place);
  }
  return places;
}

void Formula::run(std::span<const InputValues> inputs, std::span<std::uint8_t> out) const {
  std::array<std::array<int, batch>, deepest> stack;
  for (std::size_t first = 0; first < out.size(); first += batch) {
    const std::size_t count = std::min(batch, out.size() - first);
    std::size_t depth = 0;
    for (const Step& step : steps_) {
      if (step.code <= Code::input) ++depth;
      const std::span top(stack[depth - 1].data(), count);
      if (step.code == Code::constant) {
        std::ranges::fill(top, step.value);
      } else if (step.code == Code::input) {
        const auto [values, stride] = inputs[step.value];
        for (std::size_t i = 0; i < count; ++i) top[i] = values[(first + i) * stride];
      } else if (step.code == Code::lookup) {
        for (const std::uint8_t* table = step.table->data(); int& value : top) value = table[value];
      } else if (step.code == Code::weight) {
        for (int& value : top) value = std::popcount(static_cast<unsigned>(value));
      } else {
        int* left = stack[--depth - 1].data();
        with_operation(step.code,
                       [&](auto operation) { std::transform(left, left + count, top.begin(), left, operation); });
      }
    }
    std::copy_n(stack[0].begin(), count, &out[first]);
  }
}

std::optional<std::pair<std::size_t, Formula>> Formula::by_difference(std::size_t key) const {
  Formula rest = *this;
  rest.steps_.clear();
  std::optional<int> partner;
  for (std::size_t at = 0; at < steps_.size(); ++at) {
    const bool pair = at + 2 < steps_.size() && steps_[at].code == Code::input && steps_[at + 1].code == Code::input &&
                      steps_[at + 2].code == Code::bit_xor &&
                      is_input(steps_[at], key) != is_input(steps_[at + 1], key);
    if (!pair && is_input(steps_[at], key)) return std::nullopt;
    rest.steps_.push_back(pair ? Step{Code::input, static_cast<int>(key)} : steps_[at]);
    if (!pair) continue;
    const int other = steps_[is_input(steps_[at], key) ? at + 1 : at].value;
    if (std::exchange(partner, other).value_or(other) != other) return std::nullopt;
    at += 2;
  }
  if (!partner) return std::nullopt;
  return std::pair<std::size_t, Formula>(*partner, std::move(rest));
}

bool Formula::reads(std::size_t input) const {
  return std::ranges::any_of(steps_, [&](const Step& step) { return is_input(step, input); });
}

}  // namespace sidelight
