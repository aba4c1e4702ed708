#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <ranges>

#include "sidelight/core/number_text.hpp"
#include "sidelight/core/text.hpp"
#include "sidelight/traces/transforms/transform.hpp"

namespace sidelight {
namespace {

using enum TransformKind;

struct Syntax {
  TransformKind kind;
  std::string_view example;
  std::size_t numbers = 0;
  // Both ends are excluded.
  double lowest = 0;
  double highest = 0;
  bool whole = false;
  std::size_t most_ranges = 0;
};

constexpr double largest_count = max_samples;
constexpr auto syntaxes = make_names<Syntax>(
    "transform",
    {{"window", {.kind = window, .example = "window(1000:2000)", .most_ranges = SIZE_MAX}},
     {"average", {average, "average(4)", 1, 0, largest_count, true}},
     {"resample", {resample, "resample(0.25), with a ratio below 16", 1, 1e-5, 16}},
     {"lowpass", {lowpass, "lowpass(0.1), as a share of the sampling rate below 0.5", 1, 0, 0.5}},
     {"highpass", {highpass, "highpass(0.01), as a share of the sampling rate below 0.5", 1, 0, 0.5}},
     {"bandpass", {bandpass, "bandpass(0.01,0.1), as rising shares of the sampling rate below 0.5", 2, 0, 0.5}},
     {"bandstop", {bandstop, "bandstop(0.2,0.3), as rising shares of the sampling rate below 0.5", 2, 0, 0.5}},
     {"smooth", {smooth, "smooth(5)", 1, 0, largest_count, true}},
     {"scale", {scale, "scale(1000)", 1, -1e30, 1e30}},
     {"standardise", {standardise, "standardise"}},
     {"pca", {pca, "pca(20), with up to 1000 components", 1, 0, 1001, true}},
     {"poi", {poi, "poi(100)", 1, 0, largest_count, true}},
     {"abs", {absolute, "abs"}},
     {"normalise", {normalise, "normalise"}},
     {"square", {square, "square"}},
     {"products", {.kind = products, .example = "products(100:150,400:450)", .most_ranges = 2}},
     {"align", {.kind = align, .example = "align or align(1200:1600)", .most_ranges = 1}},
     {"elastic", {elastic, "elastic"}}});

template <typename Number>
std::optional<Number> number_from(std::string_view text) {
  return exact_number<Number>(trimmed(text));
}

Transform parse_step(std::string name, std::string_view arguments, std::string_view written) {
  if (name.ends_with("ize")) name[name.size() - 2] = 's';
  const Syntax syntax = syntaxes.parse(name);
  Transform step{syntax.kind};
  bool sound = true;
  for (const auto part : std::views::split(trimmed(arguments), ',')) {
    const std::string_view argument(part.begin(), part.end());
    if (syntax.most_ranges > 0 && (argument.find(':') != std::string_view::npos || syntax.kind != align)) {
      step.ranges.push_back(parse_range(argument));
      continue;
    }
    step.numbers.push_back(number_from<double>(argument).value_or(NAN));
  }
  // An alignment may be given its largest shift.
  const bool has_reach = (syntax.kind == align || syntax.kind == elastic) && step.numbers.size() == 1;
  const Syntax limits = has_reach ? Syntax{syntax.kind, "", 1, 0, largest_count, true} : syntax;
  for (const double number : step.numbers)
    sound &= number > limits.lowest && number < limits.highest && (!limits.whole || number == std::floor(number));
  sound &= step.numbers.size() == limits.numbers && (limits.numbers < 2 || step.numbers[0] < step.numbers[1]) &&
           step.ranges.size() <= syntax.most_ranges && (syntax.kind != window || !step.ranges.empty());
  if (!sound)
    throw UsageError(fmt::format("the transform '{}' has wrong settings; write it as in {}", written, syntax.example));
  return step;
}

}  // namespace

Columns parse_range(std::string_view text) {
  const std::size_t mark = text.find_first_of(":-");
  const std::optional<std::size_t> first = mark == 0 ? 0 : number_from<std::size_t>(text.substr(0, mark));
  const auto end = mark == std::string_view::npos ? std::nullopt : number_from<std::size_t>(text.substr(mark + 1));
  if (!first || !end || *end <= *first || *end > max_samples)
    throw UsageError(
        fmt::format("'{}' is not a range of samples; write the first and one past the last, as in 100:200", text));
  return {*first, *end - *first};
}

Transforms parse_transforms(std::string_view text) {
  constexpr std::string_view gaps = " \t\r\n,;|";
  Transforms steps;
  while (!(text = trimmed(text, gaps)).empty()) {
    const std::size_t name_end = std::min(text.find_first_of(" \t\r\n,;|("), text.size());
    const std::size_t open = text.find_first_not_of(' ', name_end);
    const bool has_arguments = open != std::string_view::npos && text[open] == '(';
    const std::size_t close = has_arguments ? text.find(')') : name_end - 1;
    if (has_arguments && close == std::string_view::npos)
      throw UsageError(fmt::format("the transform '{}' lacks its closing bracket; add one", text));
    steps.push_back(parse_step(lower_case(text.substr(0, name_end)),
                               has_arguments ? text.substr(open + 1, close - open - 1) : "",
                               text.substr(0, close + 1)));
    text.remove_prefix(close + 1);
  }
  return steps;
}

std::string describe(std::span<const Transform> transforms) {
  std::vector<std::string> steps;
  for (const Transform& step : transforms) {
    std::vector<std::string> arguments;
    arguments.reserve(step.ranges.size() + step.numbers.size());
    for (const Columns& range : step.ranges) arguments.push_back(fmt::format("{}:{}", range.first, range.end()));
    for (const double number : step.numbers) arguments.push_back(fmt::to_string(number));
    const std::string_view name =
        std::ranges::find(syntaxes.entries, step.kind, [](const auto& entry) { return entry.second.kind; })->first;
    steps.push_back(arguments.empty() ? std::string(name) : fmt::format("{}({})", name, fmt::join(arguments, ",")));
  }
  return fmt::format("{}", fmt::join(steps, " "));
}

std::string note_on(std::span<const Transform> transforms) {
  for (const Transform& step : transforms) {
    // A shift mixes samples only where it goes wrong.
    if (step.is_linear() || step.alignment) continue;
    return fmt::format("The transform {} is not linear, so a leak found here need not be of the first order.",
                       describe({&step, 1}));
  }
  return {};
}

}  // namespace sidelight
