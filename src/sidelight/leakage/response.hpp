#pragma once

#include <compare>

#include "sidelight/leakage/target.hpp"
#include "sidelight/numeric/matrix.hpp"
#include "sidelight/traces/trace_set.hpp"

namespace sidelight {

// What is known of the profiling traces, in one round.
struct Encryptions {
  const ByteRows& texts;
  const ByteRows& round_keys;
};

// A target under the true key or, for a control, under the key at an offset from it.
struct Hypothesis {
  Target target;
  std::uint8_t offset = 0;

  auto operator<=>(const Hypothesis&) const = default;
};

// The functions of the label on which a trace may depend linearly.
enum class Basis {
  // The label or, for a whole byte, its Hamming weight.
  weight,
  bits,
  // Any function.
  classes
};

// [class][function], with zero means and unit variances under the natural prior.
Matrix functions_of(const Target& target, Basis basis);

// A basis at each profiling trace's label.
//
// Under one key, part of it is linear in the text's bits, and that part is taken out. Most devices leak those bits, and
// whatever is fitted to the rest then treats them as noise, and not as a way to the label.
class Response {
 public:
  Response(Encryptions encryptions, const Hypothesis& hypothesis, Basis basis);

  const Matrix& functions() const { return functions_; }
  // [trace][function]
  Matrix values(std::size_t first, std::size_t count) const;

 private:
  std::uint8_t label_of(std::size_t trace) const;

  Encryptions encryptions_;
  Hypothesis hypothesis_;
  Matrix functions_;
  // [value of the text's byte][function]
  Matrix from_text_;
};

}  // namespace sidelight
