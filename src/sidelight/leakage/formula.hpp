#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace sidelight {

// A target as the user writes it, such as "sbox(plaintext[i] ^ key[i]) ^ masks[15]".
struct Expression {
  using Tables = std::map<std::string, std::vector<std::uint8_t>>;

  std::string text;
  Tables tables{};

  // Whether it has `i`, and so stands for one target at each key byte.
  bool has_index() const;
};

// One byte of one field.
struct Input {
  std::string field;
  // Absent for a field of one value.
  std::optional<std::size_t> index;

  bool operator==(const Input&) const = default;
  bool is_key() const { return field == "key" || field == "last_key"; }
};

// The values of an input, trace after trace. A stride of zero repeats one.
struct InputValues {
  const std::uint8_t* first = nullptr;
  std::size_t stride = 0;
};

// An expression at one value of `i`, ready to run. Its values are known to lie from 0 to highest().
class Formula {
 public:
  static constexpr std::size_t most_inputs = 32;
  static constexpr std::size_t deepest = 16;

  enum class Code {
    constant,
    input,
    lookup,
    weight,
    bit_or,
    bit_xor,
    bit_and,
    shift_left,
    shift_right,
    add,
    subtract,
    multiply,
    divide,
    remainder
  };
  struct Step {
    Code code;
    // The constant, or the input's place.
    int value = 0;
    std::shared_ptr<const std::vector<std::uint8_t>> table{};
  };

  // Throws UsageError.
  Formula(const Expression& expression, std::size_t byte);

  const std::vector<Input>& inputs() const { return inputs_; }
  std::size_t highest() const { return highest_; }
  // The places of the inputs that are bytes of a key.
  std::vector<std::size_t> key_inputs() const;

  void run(std::span<const InputValues> inputs, std::span<std::uint8_t> out) const;

  // If the input at `key` only ever occurs XORed with one other: that other, and a formula which takes the XOR in the
  // key's place.
  std::optional<std::pair<std::size_t, Formula>> by_difference(std::size_t key) const;
  bool reads(std::size_t input) const;

  static int apply(Code code, int left, int right);

 private:
  std::vector<Input> inputs_;
  // In postfix order.
  std::vector<Step> steps_;
  std::size_t highest_ = 0;
};

}  // namespace sidelight
