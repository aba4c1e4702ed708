#include <fmt/format.h>

#include <charconv>

#include "sidelight/core/names.hpp"
#include "sidelight/leakage/aes.hpp"
#include "sidelight/leakage/formula.hpp"
#include "sidelight/traces/trace_set.hpp"

namespace sidelight {
namespace {

using Code = Formula::Code;
using Table = std::vector<std::uint8_t>;

constexpr std::size_t longest_text = 4096;
constexpr std::int64_t largest_value = 1 << 24;

struct Operator {
  std::string_view sign;
  Code code;
  int binding;
};

// As in C and Python.
constexpr auto operators = std::to_array<Operator>({{"|", Code::bit_or, 1},
                                                    {"^", Code::bit_xor, 2},
                                                    {"&", Code::bit_and, 3},
                                                    {"<<", Code::shift_left, 4},
                                                    {">>", Code::shift_right, 4},
                                                    {"+", Code::add, 5},
                                                    {"-", Code::subtract, 5},
                                                    {"*", Code::multiply, 6},
                                                    {"//", Code::divide, 6},
                                                    {"/", Code::divide, 6},
                                                    {"%", Code::remainder, 6}});

bool is_word_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '.'; }

template <typename Entry>
Table table_from(std::size_t size, Entry entry) {
  Table table(size);
  for (unsigned i = 0; i < size; ++i) table[i] = entry(i);
  return table;
}

std::optional<Table> built_in_table(std::string_view name) {
  if (name == "sbox") return Table(aes::sbox.begin(), aes::sbox.end());
  if (name == "inv_sbox") return Table(aes::inverse_sbox.begin(), aes::inverse_sbox.end());
  if (name == "xtime") return table_from(256, aes::twice);
  if (name == "shift_rows") return table_from(aes::block_bytes, aes::shifted_from);
  return std::nullopt;
}

// The least and the most that a value can be.
struct Bounds {
  std::int64_t low;
  std::int64_t high;
};

// NOLINTBEGIN(misc-no-recursion): expressions nest, to a limited depth
class Parser {
 public:
  Parser(const Expression& expression, std::size_t byte)
      : expression_(expression), rest_(expression.text), byte_(byte) {
    if (rest_.size() > longest_text) fail("is over 4,096 characters", "shorten it");
    parse(1);
    if (!at_end()) fail_here("an operator");
    if (stack_.back().low < 0 || stack_.back().high > 255)
      fail(fmt::format("can be from {} to {}", stack_.back().low, stack_.back().high),
           "keep it from 0 to 255, as with & 255");
  }

  std::vector<Input> inputs;
  std::vector<Formula::Step> steps;
  std::size_t highest() const { return stack_.back().high; }

 private:
  [[noreturn]] void fail(std::string_view problem, std::string_view remedy) const {
    throw UsageError(fmt::format("the target '{:.100}' {}; {}", expression_.text, problem, remedy));
  }
  [[noreturn]] void fail_here(std::string_view wanted) const {
    fail(fmt::format("needs {} {}", wanted, rest_.empty() ? "at its end" : fmt::format("before '{:.20}'", rest_)),
         "write it as in sbox(plaintext[2] ^ key[2]) ^ masks[15]");
  }

  bool at_end() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return rest_.empty();
  }
  bool take(std::string_view sign) {
    if (at_end() || !rest_.starts_with(sign)) return false;
    rest_.remove_prefix(sign.size());
    return true;
  }
  void expect(std::string_view sign) {
    if (!take(sign)) fail_here(fmt::format("'{}'", sign));
  }

  void push(Formula::Step step, Bounds bounds) {
    if (std::max(-bounds.low, bounds.high) > largest_value) fail("can pass 2^24 on the way", "keep its parts smaller");
    steps.push_back(std::move(step));
    stack_.push_back(bounds);
    if (stack_.size() > Formula::deepest) fail("is nested too deeply", "simplify it");
  }
  void push_constant(std::int64_t value) { push({Code::constant, static_cast<int>(value)}, {value, value}); }

  Bounds pop() {
    const Bounds top = stack_.back();
    stack_.pop_back();
    return top;
  }
  // Takes the last value away if it is the same for every trace.
  std::optional<int> pop_constant() {
    if (steps.back().code != Code::constant) return std::nullopt;
    steps.pop_back();
    return static_cast<int>(pop().low);
  }

  Bounds bounds_of(Code code, Bounds left, Bounds right) const {
    if (code == Code::add) return {left.low + right.low, left.high + right.high};
    if (code == Code::subtract) return {left.low - right.high, left.high - right.low};
    if (code == Code::bit_and && std::max(left.low, right.low) >= 0)
      return {0, std::min(left.low < 0 ? right.high : left.high, right.low < 0 ? left.high : right.high)};
    if (std::min(left.low, right.low) < 0)
      fail("works on a number that can be negative", "add to it, or take its & 255, first");
    if ((code == Code::divide || code == Code::remainder) && right.low == 0)
      fail("can divide by zero", "divide by a constant");
    if ((code == Code::shift_left || code == Code::shift_right) && right.high > 24)
      fail("can shift by over 24", "shift by less");
    switch (code) {
      case Code::shift_left: return {left.low << right.low, left.high << right.high};
      case Code::shift_right: return {left.low >> right.high, left.high >> right.low};
      case Code::multiply: return {left.low * right.low, left.high * right.high};
      case Code::divide: return {left.low / right.high, left.high / right.low};
      case Code::remainder: return {0, std::min(left.high, right.high - 1)};
      default:
        return {0, static_cast<std::int64_t>(
                       std::bit_ceil(static_cast<std::uint64_t>(std::max(left.high, right.high)) + 1)) -
                       1};
    }
  }

  void combine(Code code) {
    const Bounds right = pop();
    const Bounds left = pop();
    const bool constant = steps.back().code == Code::constant && steps[steps.size() - 2].code == Code::constant;
    push({code}, bounds_of(code, left, right));
    if (!constant) return;
    steps.resize(steps.size() - 3);
    pop();
    push_constant(Formula::apply(code, left.low, right.low));
  }

  void look_up(std::string_view name, Table table) {
    const Bounds index = stack_.back();
    if (index.low < 0 || index.high >= std::ssize(table))
      fail(fmt::format("can ask {} for {}, and it has {} entries", name, index.low < 0 ? index.low : index.high,
                       table.size()),
           "keep the index in range, as with & or %");
    if (const std::optional<int> constant = pop_constant()) return push_constant(table[*constant]);
    pop();
    const auto [low, high] = std::ranges::minmax(std::span(table).subspan(index.low, index.high - index.low + 1));
    push({Code::lookup, 0, std::make_shared<const Table>(std::move(table))}, {low, high});
  }

  void weigh() {
    if (stack_.back().low < 0 || stack_.back().high < 256)
      return look_up("hw", table_from(256, std::popcount<unsigned>));
    const Bounds value = pop();
    push({Code::weight}, {0, std::bit_width(static_cast<std::uint64_t>(value.high))});
  }

  void parse(int binding) {
    if (++depth_ > 100) fail("is nested too deeply", "simplify it");
    parse_value();
    for (const auto* next = operators.begin(); next != operators.end();) {
      if (next->binding < binding || !take(next->sign)) {
        ++next;
        continue;
      }
      parse(next->binding + 1);
      combine(next->code);
      next = operators.begin();
    }
    --depth_;
  }

  void parse_value() {
    if (take("(")) {
      parse(1);
      return expect(")");
    }
    if (take("~")) {
      parse(7);
      push_constant(255);
      return combine(Code::bit_xor);
    }
    const std::string word(rest_.begin(), std::ranges::find_if_not(rest_, is_word_character));
    if (word.empty()) fail_here("a value");
    if (std::isdigit(static_cast<unsigned char>(word.front())) != 0) return parse_number(word);
    rest_.remove_prefix(word.size());
    const std::string name = lower_case(word);
    if (name == "i") return push_constant(byte_);
    if (const auto own = expression_.tables.find(word); own != expression_.tables.end())
      return parse_lookup(word, own->second);
    if (const std::optional<Table> table = built_in_table(name)) return parse_lookup(name, *table);
    take("(") ? parse_call(name) : parse_field(word);
  }

  void parse_number(std::string_view word) {
    const bool hex = word.starts_with("0x") || word.starts_with("0X");
    std::int64_t value = 0;
    const auto [end, failure] =
        std::from_chars(word.data() + (hex ? 2 : 0), word.data() + word.size(), value, hex ? 16 : 10);
    if (failure != std::errc{} || end != word.data() + word.size()) fail_here("a whole number");
    rest_.remove_prefix(word.size());
    push_constant(value);
  }

  void parse_lookup(std::string_view name, const Table& table) {
    const bool square = take("[");
    if (!square) expect("(");
    parse(1);
    expect(square ? "]" : ")");
    look_up(name, table);
  }

  void parse_call(const std::string& name) {
    if (name != "hw" && name != "hd" && name != "bit")
      fail(fmt::format("calls '{}'", name),
           "use sbox, inv_sbox, hw, hd, bit, xtime or shift_rows, or add it with --table NAME=FILE");
    parse(1);
    if (name != "hw") {
      expect(",");
      parse(1);
      combine(name == "hd" ? Code::bit_xor : Code::shift_right);
    }
    expect(")");
    if (name != "bit") return weigh();
    push_constant(1);
    combine(Code::bit_and);
  }

  void parse_field(const std::string& word) {
    Input input{standard_name(word), std::nullopt};
    if (take("[")) {
      parse(1);
      expect("]");
      const std::optional<int> index = pop_constant();
      if (!index)
        fail(fmt::format("indexes {} by a field", word),
             "use a number or i there, or give a table with --table NAME=FILE");
      if (*index < 0)
        fail(fmt::format("asks for {}[{}] at byte {}", word, *index, byte_), "choose other bytes with --byte");
      input.index = *index;
    }
    const auto place = std::ranges::find(inputs, input) - inputs.begin();
    if (place == std::ssize(inputs)) inputs.push_back(input);
    if (inputs.size() > Formula::most_inputs) fail("reads over 32 bytes", "simplify it");
    push({Code::input, static_cast<int>(place)}, {0, 255});
  }

  const Expression& expression_;
  std::string_view rest_;
  std::int64_t byte_;
  std::vector<Bounds> stack_;
  int depth_ = 0;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

bool Expression::has_index() const {
  for (std::size_t at = 0; (at = text.find_first_of("iI", at)) != std::string::npos; ++at) {
    if ((at == 0 || !is_word_character(text[at - 1])) && !is_word_character(text[at + 1])) return true;
  }
  return false;
}

Formula::Formula(const Expression& expression, std::size_t byte) {
  Parser parser(expression, byte);
  inputs_ = std::move(parser.inputs);
  steps_ = std::move(parser.steps);
  highest_ = parser.highest();
}

}  // namespace sidelight
