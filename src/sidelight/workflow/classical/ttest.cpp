#include "sidelight/workflow/classical/ttest.hpp"

#include <fmt/format.h>

#include <cmath>

#include "sidelight/core/text.hpp"
#include "sidelight/leakage/field_values.hpp"
#include "sidelight/traces/categories.hpp"
#include "sidelight/traces/each_trace.hpp"
#include "sidelight/workflow/classical/passes.hpp"

namespace sidelight {
namespace {

constexpr std::array<std::string_view, 6> group_fields{"label", "class", "group", "fixed", "is_fixed", "set"};

struct Groups {
  std::array<std::string, 2> names;
  std::vector<bool> second;
};

std::optional<Groups> by_labels(const TraceSet& traces, bool required) {
  const std::optional<Categories> labels = read_categories(traces.whole(), group_fields);
  if (labels && labels->names.size() != 2 && required)
    throw Error(traces.file(),
                fmt::format("has {}; a t-test compares two", counted(labels->names.size(), "different label")));
  if (!labels || labels->names.size() != 2) return std::nullopt;
  const auto order_of = [](const std::string& name) {
    return std::pair(!lower_case(name).starts_with("fix"), lower_case(name));
  };
  const std::size_t first = order_of(labels->names[0]) < order_of(labels->names[1]) ? 0 : 1;
  Groups groups{{"label " + labels->names[first], "label " + labels->names[1 - first]}, {}};
  for (std::size_t i = 0; i < traces.size(); ++i)
    groups.second.push_back(labels->of_trace[traces.position(i)] != first);
  return groups;
}

Groups by_formula(const ExaminedSet& set, const Aim& aim, const Runtime& runtime) {
  const AimedFormulas aimed = formulas_of(aim);
  if (aimed.formulas.size() != 1 || aimed.formulas.front().highest() != 1)
    throw UsageError("a t-test needs one target that is 0 or 1; give one such as --leakage sbox-bit0 --byte 2");
  Groups groups{{aimed.names.front() + " = 0", aimed.names.front() + " = 1"}, {}};
  std::vector<std::uint8_t> values;
  for (std::size_t first = 0; first < set.traces().size(); first += values.size()) {
    runtime.throw_if_cancelled();
    values.resize(std::min<std::size_t>(set.traces().size() - first, 16'384));
    FieldValues fields(set.traces().slice(first, values.size()), set.key());
    aimed.formulas.front().run(fields.of(aimed.formulas.front()), values);
    groups.second.insert(groups.second.end(), values.begin(), values.end());
  }
  return groups;
}

// Absent unless one value of the field comes far more often than random ones would.
std::optional<Groups> by_fixed_value(const TraceSet& traces, const std::string& field, const Runtime& runtime) {
  const ByteRows some = spread_sample(traces, 500).read_bytes(field);
  std::map<std::vector<std::uint8_t>, std::size_t> counts;
  for (std::size_t row = 0; row < some.count(); ++row) ++counts[{some.row(row).begin(), some.row(row).end()}];
  if (counts.size() < 2) return std::nullopt;
  const auto& [fixed, count] = *std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
  const std::size_t others = some.count() - count;
  // If many values repeat, as when each text is measured several times, none is the fixed one.
  if (count < 2 || (counts.size() > 2 && count * (counts.size() - 1) < 4 * others) || count * 50 < some.count())
    return std::nullopt;
  Groups groups{
      {fmt::format("the fixed {} {}", field, aes::to_hex(fixed)), counts.size() == 2 ? "the other" : "the others"},
      std::vector<bool>(traces.size())};
  each_part_of(traces, field, runtime, [&](std::size_t first, const ByteRows& rows) {
    for (std::size_t row = 0; row < rows.count(); ++row)
      groups.second[first + row] = !std::ranges::equal(rows.row(row), fixed);
    return true;
  });
  return groups;
}

Groups find_groups(const ExaminedSet& set, const TraceInput& input, const TestOptions& options,
                   const Runtime& runtime) {
  const TraceSet& traces = set.traces();
  const Aim& aim = options.aim;
  if (!options.second_file.empty()) {
    Groups groups = by_formula(set, {.targets = {"second_file & 1"}}, runtime);
    return {{input.file.string(), options.second_file.string()}, std::move(groups.second)};
  }
  if (!aim.is_open()) return by_formula(set, aim, runtime);
  std::optional<Groups> groups = input.reading.side_files.contains("label") ? by_labels(traces, true) : std::nullopt;
  for (const std::string field : {"plaintext", "key", "ciphertext"}) {
    // An attack group has a fixed key for another reason.
    if (!groups && (field != "key" || !traces.fields().contains(attack_group_field)))
      groups = by_fixed_value(traces, field, runtime);
  }
  if (!groups) groups = by_labels(traces, false);
  if (groups) return *groups;
  throw Error(traces.file(),
              "has no fixed plaintext among random ones; give each trace's group with --labels FILE, a second file, "
              "or a target such as --leakage sbox-bit0 --byte 2");
}

// Wald and Wolfowitz's runs test, with a wide margin.
bool come_in_turns(const std::vector<bool>& second, const TTest& test) {
  std::size_t changes = 0;
  for (std::size_t i = 1; i < second.size(); ++i) changes += second[i] != second[i - 1] ? 1 : 0;
  return changes > 0.1 * test.traces[0] * test.traces[1] / second.size();
}

}  // namespace

TTestResult welch_test(const TraceInput& input, const TestOptions& options, const TTestOptions& own,
                       const Runtime& runtime) {
  if (!options.second_file.empty() && (!options.aim.is_open() || !input.reading.side_files.empty()))
    throw UsageError("two files are the two groups; leave out targets, labels and side files");
  if (options.aim.bytes && options.aim.is_open())
    throw UsageError("--byte is for a target; add one such as --leakage sbox-bit0");
  const auto find_leaks = [&](const ExaminedSet& some) {
    const std::vector<bool> second = find_groups(some, input, options, runtime).second;
    return std::vector{measure_snr(some.traces(), std::vector<std::uint8_t>(second.begin(), second.end()), runtime)};
  };
  const ExaminedSet set(input, options, find_leaks, runtime);
  const Groups groups = find_groups(set, input, options, runtime);
  const std::size_t in_second = std::count(groups.second.begin(), groups.second.end(), true);
  if (std::min(in_second, groups.second.size() - in_second) < 2) {
    throw Error(set.traces().file(),
                fmt::format("has {} in one group and {} in the other; a t-test needs at least two in each",
                            counted(groups.second.size() - in_second, "trace"), with_commas(in_second)));
  }
  TTest test = ttest_pass(set, groups.second, own.orders, own.false_alarms, runtime);
  TTestResult result{set.record(), groups.names, own.false_alarms, std::move(test)};
  if (result.leaks() && !come_in_turns(groups.second, result.test))
    result.set.notes.emplace_back(
        "The groups do not come in random turns. Unless they were captured so, a drift between them looks like a "
        "leak.");
  if (std::ranges::any_of(result.test.orders, [&](const TTest::Order& order) {
        return order.beyond == 0 && std::abs(order.t[order.peak]) > result.test.threshold;
      })) {
    result.set.notes.emplace_back(
        "A t passes the threshold, but is not counted: a small group, or noise of few levels, can give it by chance. "
        "Groups of one size, or more traces, would settle it.");
  }
  if (!result.leaks())
    result.set.notes.emplace_back(
        "This does not show that the device is safe. The test looks at one sample at a time, and at one pair of "
        "groups.");
  return result;
}

}  // namespace sidelight
