#include "sidelight/workflow/guard/join.hpp"

#include <fmt/format.h>

#include "sidelight/core/overloaded.hpp"
#include "sidelight/core/parallel.hpp"
#include "sidelight/core/text.hpp"
#include "sidelight/guard/monitor/cutter.hpp"
#include "sidelight/guard/views/ripple.hpp"
#include "sidelight/numeric/quantile.hpp"
#include "sidelight/traces/faults.hpp"
#include "sidelight/traces/formats/ets_writer.hpp"
#include "sidelight/workflow/guard/query_folder.hpp"
#include "sidelight/workflow/simulate_accelerator.hpp"

namespace sidelight {
namespace {

using namespace guard;

// Calls a task with every arrival of the captures, whose inferences are numbered through all of them.
void replay(const Joining& joining, const Runtime& runtime, std::string_view stage,
            const std::function<void(const Arrival&)>& task) {
  std::size_t bytes = 1;
  for (const std::filesystem::path& path : joining.captures) bytes += InputFile(path).size();
  std::size_t read = 0;
  std::uint64_t last = 0;
  for (const std::filesystem::path& path : joining.captures) {
    if (!capture_header_of(path))
      throw Error(path.string(), "is not a capture; make one with `sidelight sensor capture`, or sidelight-capture");
    ReadingStream stream(path);
    const std::uint64_t before = last;
    for (Arrival arrival; !std::holds_alternative<arrival::End>(arrival);) {
      arrival = stream.next(std::chrono::hours(1));
      if (auto* trigger = std::get_if<arrival::Trigger>(&arrival)) last = trigger->inference += before;
      if (const auto* readings = std::get_if<arrival::Readings>(&arrival)) read += 4 * readings->values.size();
      runtime.progress(stage, read, bytes);
      task(arrival);
    }
  }
}

// What must be known before the first trace is cut.
struct Survey {
  std::optional<arrival::Heading> heading;
  std::uint64_t inferences = 0;
  // Of those that are whole.
  std::vector<std::uint64_t> lengths;
  // The number and length of the shortest.
  std::pair<std::uint64_t, std::uint64_t> shortest{0, UINT64_MAX};
  // Stretches of readings in which to look for a ripple.
  std::vector<float> stretches;
};

constexpr std::size_t stretch_length = 512;

Survey survey(const Joining& joining, const Runtime& runtime) {
  Survey found;
  std::optional<std::uint64_t> running;
  const Overloaded note{
      [&](const arrival::Heading& heading) {
        const arrival::Heading& first = found.heading ? *found.heading : found.heading.emplace(heading);
        const auto kind = [](const arrival::Heading& own) {
          return std::tie(own.sampling.readings_per_second, own.sampling.average, own.sampling.full_scale,
                          own.sampling.delays, own.simulated);
        };
        if (kind(heading) != kind(first))
          throw Error(
              "the captures were taken at different rates, or with different sensors or delays; take them all with the "
              "first one's --period and --delays");
        running.reset();
      },
      [&](const arrival::Gap&) { running.reset(); },
      [&](const arrival::Trigger& trigger) {
        if (running) found.lengths.push_back(*running);
        if (running && found.inferences > joining.skip && *running < found.shortest.second)
          found.shortest = {found.inferences, *running};
        running = trigger.busy && trigger.on_time ? std::optional<std::uint64_t>(0) : std::nullopt;
        found.inferences = trigger.inference;
      },
      [&](const arrival::Readings& readings) {
        if (running) *running += readings.values.size();
        if (running || readings.values.size() < stretch_length || found.stretches.size() >= 32 * stretch_length) return;
        found.stretches.insert(found.stretches.end(), readings.values.end() - stretch_length, readings.values.end());
      },
      [](const auto&) {}};
  replay(joining, runtime, "Finding triggers", [&](const Arrival& arrival) { std::visit(note, arrival); });
  return found;
}

// The margins are those of the testbed's triggered captures.
Baseline layout_for(const Survey& found, const std::string& name, const Runtime& runtime) {
  if (found.lengths.empty() || !found.heading)
    throw Error(name,
                "holds no whole inference; drive the sensor's trigger high while the accelerator works, and raise "
                "--period if readings were lost");
  const std::uint64_t usual = quantile(found.lengths, 0.5);
  std::uint64_t longest = 0;
  for (const std::uint64_t length : found.lengths) longest = std::max(longest, length <= 4 * usual ? length : 0);
  if (longest < 8 || longest > testbed::longest_inference(longest_capture)) {
    throw Error(
        name, fmt::format(
                  "its trigger stays high for {}; it must do so from the start of an inference to its end, for 8 to {}",
                  counted(longest, "reading"), with_commas(testbed::longest_inference(longest_capture))));
  }
  Baseline layout{found.heading->sampling, divide_up(testbed::shortest_capture(longest), 100) * 100};
  layout.sampling.trigger_at = testbed::triggered_start(layout.samples);
  layout.length = longest;
  if (!found.stretches.empty())
    layout.ripple = find_ripple({name, std::make_shared<ViewTable>(rows_of(found.stretches, stretch_length))}, runtime);
  return layout;
}

// A sensor that works is never quite still for so long.
bool has_still_stretch(std::span<const float> readings) {
  constexpr std::size_t stretch = 256;
  for (std::size_t at = 0; at + stretch <= readings.size(); at += stretch) {
    if (is_flat(readings.subspan(at, stretch))) return true;
  }
  return false;
}

// A glitch on the trigger counts as an inference, or cuts one in two. Those of several victims differ anyway.
void check_lengths(const Survey& found, bool one_victim, const std::string& name) {
  const std::uint64_t usual = quantile(found.lengths, 0.5);
  const auto [inference, length] = found.shortest;
  if (length >= (one_victim ? 0.6 : 0.01) * usual) return;
  throw Error(name, fmt::format("inference {} lasts {} and most last {}, so the trigger has a glitch and later labels "
                                "could be wrong; mend it, and capture again",
                                with_commas(inference), counted(length, "reading"), with_commas(usual)));
}

// One inference too many or too few would give every later trace another query's label.
void check_counts(const Joining& joining, std::uint64_t inferences, std::size_t queries, const std::string& name) {
  const std::int64_t spare = inferences - joining.skip + joining.first_query.value_or(1) - 1 - queries;
  if (spare == 0 || (joining.first_query && spare < 0)) return;
  throw Error(
      name,
      fmt::format(
          "has {}{}, and the manifest has {} {}; say how they line up with --skip N for those that ran before the "
          "queries, and --first-query N for the query that the next one ran",
          counted(inferences, "inference"), joining.skip > 0 ? fmt::format(", less {} to skip", joining.skip) : "",
          with_commas(queries), queries == 1 ? "query" : "queries"));
}

}  // namespace

Joined join_captures(const Joining& joining, const std::filesystem::path& out, const Runtime& runtime) {
  const query_folder::Manifest manifest = query_folder::read_manifest(joining.queries);
  const std::size_t queries = manifest.at("label").size();
  const std::string name =
      joining.captures.front().string() + (joining.captures.size() > 1 ? " and the other captures" : "");
  const Survey found = survey(joining, runtime);
  const Baseline layout = layout_for(found, name, runtime);
  check_lengths(found, !manifest.contains("victim"), name);
  check_counts(joining, found.inferences, queries, name);
  const auto row_of = [&](std::uint64_t inference) -> std::optional<std::size_t> {
    const std::uint64_t row = inference - joining.skip + joining.first_query.value_or(1) - 2;
    return inference > joining.skip && row < queries ? std::optional(row) : std::nullopt;
  };
  // Calls task(the manifest's row, the trace).
  const auto each_cut = [&](std::string_view stage, const auto& task) {
    Cutter cutter(layout, nullptr, [&](const Cut& cut) {
      const std::optional<Inference>& inference = cut.inference;
      if (!inference || !inference->whole || std::cmp_greater(inference->end - inference->begin, layout.length)) return;
      if (has_still_stretch(cut.readings)) return;
      if (const std::optional<std::size_t> row = row_of(inference->number.value_or(0))) task(*row, cut.readings);
    });
    replay(joining, runtime, stage, [&](const Arrival& arrival) { cutter.add(arrival); });
  };
  Joined joined{queries, 0, 0};
  each_cut("Counting traces", [&](std::size_t, std::span<const float>) { ++joined.traces; });
  for (std::uint64_t inference = 1; inference <= std::min<std::uint64_t>(found.inferences, joining.skip + queries);
       ++inference)
    joined.broken += row_of(inference) ? 1 : 0;
  joined.broken -= std::min(joined.traces, joined.broken);
  if (joined.traces == 0)
    throw Error(name, "holds no whole inference of these queries; check the sensor, --skip and --first-query");

  EtsContents contents{.traces = {joined.traces, layout.samples, NumberType::uint16}, .sampling = layout.sampling};
  if (found.heading && found.heading->simulated) contents.simulation = "captured on a simulated board";
  for (const auto& [field, values] : manifest)
    contents.text_fields[field] = std::max<std::size_t>(std::ranges::max(values, {}, &std::string::size).size(), 1);
  EtsWriter writer(out, contents);
  each_cut("Writing traces", [&](std::size_t row, std::span<const float> readings) {
    writer.append("traces", rows_of(std::vector<std::uint16_t>(readings.begin(), readings.end()), readings.size()));
    for (const auto& [field, length] : contents.text_fields) {
      std::vector<std::uint8_t> text(length);
      std::ranges::copy(manifest.at(field)[row], text.begin());
      writer.append(field, rows_of(text, length));
    }
  });
  writer.commit();
  return joined;
}

}  // namespace sidelight
