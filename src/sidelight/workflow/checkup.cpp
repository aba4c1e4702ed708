#include "sidelight/workflow/checkup.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <mutex>
#include <numeric>

#include "sidelight/core/parallel.hpp"
#include "sidelight/core/text.hpp"
#include "sidelight/numeric/conversion.hpp"
#include "sidelight/numeric/moments.hpp"
#include "sidelight/traces/alignment/fitting.hpp"
#include "sidelight/traces/each_trace.hpp"

namespace sidelight {
namespace {

// A shorter trace can be flat, or repeat, by chance.
constexpr std::size_t shortest_telling = 16;
constexpr std::size_t values_sampled = 2'000'000;

struct Repeats {
  std::size_t count = 0;
  std::size_t first = SIZE_MAX;
  std::size_t most_alike = 1;
};

Repeats repeats_among(std::vector<std::pair<std::size_t, std::uint32_t>> hashes) {
  std::ranges::sort(hashes);
  Repeats repeats;
  for (std::size_t i = 1, alike = 1; i < hashes.size(); ++i) {
    alike = hashes[i].first == hashes[i - 1].first ? alike + 1 : 1;
    if (alike > 1)
      repeats = {repeats.count + 1, std::min<std::size_t>(repeats.first, hashes[i].second),
                 std::max(repeats.most_alike, alike)};
  }
  return repeats;
}

struct LowestTwo {
  double value = HUGE_VAL;
  std::size_t count = 0;
  double next = HUGE_VAL;
  std::size_t next_count = 0;

  void add(double number) {
    if (number > next) return;
    if (number < value) {
      *this = {number, 0, value, count};
    } else if (number > value && number < next) {
      *this = {value, count, number, 0};
    }
    ++(number == value ? count : next_count);
  }
};

std::size_t hash_of_bytes(const void* bytes, std::size_t size) {
  return std::hash<std::string_view>()({static_cast<const char*>(bytes), size});
}

class Doctor {
 public:
  Doctor(const TraceSet& traces, const Runtime& runtime) : traces_(traces), runtime_(runtime) {
    found_.traces = traces.size();
  }

  Checkup examine(std::span<const std::uint8_t> key) {
    const std::vector<std::uint32_t> sound = scan();
    if (!sound.empty()) {
      look_closer(traces_.select(sound));
      check_alignment(traces_.select(sound));
    }
    if (traces_.samples() <= 4 && traces_.size() > 50)
      add("shape", traces_.samples(),
          "The traces are many and very short. If each is a column, add --transpose; to keep one column, add --array.");
    check_plaintexts();
    check_key(key);
    return found_;
  }

 private:
  void add(std::string kind, std::size_t count, std::string sentence) {
    if (count > 0) found_.problems.push_back({std::move(kind), count, std::move(sentence)});
  }

  struct Glance {
    double lowest = HUGE_VAL;
    double highest = -HUGE_VAL;
    std::size_t infinite = 0;
    bool has_nan = false;
  };

  static Glance glance_at(const Rows& trace) {
    return trace.visit([]<typename T>(std::span<const T> numbers) {
      Glance glance;
      if constexpr (std::is_integral_v<T>) {
        T lowest = numbers[0];
        T highest = numbers[0];
        for (const T number : numbers) lowest = std::min(lowest, number), highest = std::max(highest, number);
        glance = {as_double(lowest), as_double(highest)};
      } else {
        for (const T number : numbers) {
          const double value = as_double(number);
          glance.has_nan |= std::isnan(value);
          glance.infinite += std::isinf(value) ? 1 : 0;
          if (std::isfinite(value))
            glance.lowest = std::min(glance.lowest, value), glance.highest = std::max(glance.highest, value);
        }
      }
      return glance;
    });
  }

  // Returns the traces that are neither flat nor broken.
  std::vector<std::uint32_t> scan() {
    enum State : std::uint8_t { sound, flat, broken };
    std::vector<State> states(traces_.size());
    std::vector<std::pair<std::size_t, std::uint32_t>> hashes(traces_.size());
    const bool telling = traces_.samples() >= shortest_telling;
    const std::size_t piece = divide_up(traces_.is_packed() ? 8U << 20U : 512U << 10U, traces_.trace_bytes());
    std::mutex turn;
    parallel_for(runtime_.threads, divide_up(traces_.size(), piece), [&](std::size_t index) {
      runtime_.progress("Checking traces", index * piece, traces_.size());
      const std::size_t count = std::min(piece, traces_.size() - index * piece);
      std::vector<std::byte> stored(count * traces_.trace_bytes());
      const Rows rows = traces_.read_unchecked(index * piece, count, stored);
      Glance all;
      for (std::size_t row = 0, trace = index * piece; row < count; ++row, ++trace) {
        const Glance own = glance_at(rows.slice(row, 1));
        all = {std::min(all.lowest, own.lowest), std::max(all.highest, own.highest), all.infinite + own.infinite};
        if (telling && own.lowest >= own.highest) states[trace] = flat;
        if (own.has_nan) states[trace] = broken;
        hashes[trace] = {hash_of_bytes(rows.slice(row, 1).data, rows.row_bytes()), trace};
      }
      const std::scoped_lock lock(turn);
      found_.lowest = std::min(found_.lowest, all.lowest);
      found_.highest = std::max(found_.highest, all.highest);
      found_.over_range += all.infinite;
    });
    const auto add_those = [&](State state, const char* kind, std::string_view what) {
      if (const std::size_t count = std::ranges::count(states, state); count > 0)
        add(kind, count,
            fmt::format("{}: {}, starting at number {}.", what, counted(count, "trace"),
                        traces_.position(std::ranges::find(states, state) - states.begin())));
    };
    add_those(broken, "nan", "With samples that are NaN, which other commands refuse");
    add_those(flat, "constant traces", "Constant from end to end, as after a missed trigger");
    add("over range", found_.over_range,
        fmt::format("Over range: {}. Other commands clip them to the highest or lowest of the rest.",
                    counted(found_.over_range, "infinite sample")));
    std::erase_if(hashes, [&](const auto& hash) { return states[hash.second] != sound; });
    std::vector<std::uint32_t> kept(hashes.size());
    std::ranges::copy(std::views::values(hashes), kept.begin());
    if (const Repeats repeats = repeats_among(std::move(hashes)); telling && repeats.count > 0)
      add("repeated traces", repeats.count,
          fmt::format("Repeated exactly, as when a scope is read twice: {}, starting at number {}.",
                      counted(repeats.count, "trace"), traces_.position(repeats.first)));
    return kept;
  }

  void look_closer(const TraceSet& sound) {
    const TraceSet some = spread_sample(sound, std::clamp<std::size_t>(values_sampled / sound.samples(), 3, 1000));
    std::vector<std::byte> stored(some.size() * some.trace_bytes());
    const Rows rows = some.read(0, some.size(), stored);
    ColumnMoments moments;
    moments.add(rows);
    for (std::size_t at = 0; at < rows.width; ++at) {
      found_.mean.push_back(moments.mean(at));
      found_.deviation.push_back(std::sqrt(moments.variance(at)));
    }
    for (const std::uint32_t row : spread_indexes(rows.count, 5))
      found_.examples.push_back({some.position(row), as_doubles(rows.slice(row, 1))});
    if (const std::size_t constant = std::ranges::count(found_.deviation, 0); rows.count >= 20)
      add("constant samples", constant,
          fmt::format("The same in every trace that was sampled, as padding is: {} of {}.", with_commas(constant),
                      counted(rows.width, "sample")));
    if (found_.over_range == 0) check_clipping(rows);
  }

  // A signal thins out towards its ends, unless they are the limits of its range.
  void check_clipping(const Rows& rows) {
    std::vector<std::uint32_t> varying;
    for (std::size_t at = 0; at < rows.width; ++at) {
      if (rows.count < 20 || found_.deviation[at] != 0) varying.push_back(at);
    }
    LowestTwo low;
    LowestTwo high;
    for (std::size_t row = 0; row < rows.count; ++row) {
      const std::vector<double> values = as_doubles(rows.slice(row, 1));
      for (const std::uint32_t at : varying) low.add(values[at]), high.add(-values[at]);
    }
    for (const auto& [end, value] : {std::pair(low, low.value), std::pair(high, 0 - high.value)}) {
      if (end.next_count == 0 || end.count < 10 + 2 * end.next_count) continue;
      add("clipping", end.count,
          fmt::format("Clipped: {:.2g}% of the samples pile up at {:g}. Check the scope's range and offset.",
                      100.0 * end.count / rows.count / varying.size(), value));
    }
  }

  void check_alignment(const TraceSet& sound) {
    if (sound.size() < 10 || sound.samples() > 2'000'000) return;
    const AlignmentEffect effect = fit_alignment(sound, AlignmentRequest{}, runtime_).effect;
    // With few traces, noise alone agrees a little with its own mean.
    if (effect.variance_left > 0.97 - 3.0 / sound.size()) return;
    add("misalignment", effect.latest - effect.earliest,
        fmt::format("Misaligned by {} to {} samples, which makes {:.0f}% of their variance. `sidelight align` undoes "
                    "it, and `evaluate` does so by itself.",
                    effect.earliest, effect.latest, 100 * (1 - effect.variance_left)));
  }

  void check_plaintexts() {
    const auto field = traces_.fields().find("plaintext");
    if (field == traces_.fields().end() || traces_.size() < 2) return;
    const std::size_t width = field->second.table->shape().width;
    if (width != aes::block_bytes)
      return add("plaintexts", 1, fmt::format("The plaintexts have {}, and AES needs 16.", counted(width, "byte")));
    const ByteRows texts = traces_.read_bytes("plaintext");
    std::vector<std::pair<std::size_t, std::uint32_t>> hashes(texts.count());
    for (std::size_t row = 0; row < texts.count(); ++row)
      hashes[row] = {hash_of_bytes(texts.row(row).data(), width), row};
    const Repeats repeats = repeats_among(hashes);
    if (repeats.most_alike * 10 > texts.count() && repeats.most_alike > 2) {
      return add(
          "plaintexts", repeats.most_alike,
          fmt::format(
              "The plaintexts are not all random: {} have the same. That suits `sidelight ttest`, and not `cpa`.",
              counted(repeats.most_alike, "trace")));
    }
    if (repeats.count > 0)
      return add("plaintexts", repeats.count,
                 fmt::format("The plaintexts are not all random: {} repeat an earlier one, starting at number {}.",
                             with_commas(repeats.count), traces_.position(repeats.first)));
    std::vector<std::size_t> uneven;
    for (std::size_t byte = 0; byte < width; ++byte) {
      if (is_uneven(texts, byte)) uneven.push_back(byte);
    }
    add("plaintexts", uneven.size(),
        fmt::format("The plaintexts are not random at byte{} {}.", uneven.size() == 1 ? "" : "s",
                    fmt::join(uneven, ", ")));
  }

  // By how often two of its values are the same, and by its steps, which give a counter away.
  static bool is_uneven(const ByteRows& texts, std::size_t byte) {
    std::array<std::array<double, 256>, 2> counts{};
    std::array<double, 2> alike{};
    for (std::size_t row = 1; row < texts.count(); ++row) {
      const std::uint8_t value = texts.row(row)[byte];
      alike[0] += counts[0][value]++;
      alike[1] += counts[1][static_cast<std::uint8_t>(value - texts.row(row - 1)[byte])]++;
    }
    const double expected = (texts.count() - 1.0) * (texts.count() - 2.0) / 2 / 256;
    return std::ranges::max(alike) > expected + 6 * std::sqrt(expected) + 10;
  }

  void check_key(std::span<const std::uint8_t> given) {
    const TraceSet start = traces_.slice(0, std::min<std::size_t>(traces_.size(), 8));
    const ByteRows keys =
        given.empty() ? read_keys(start, false) : ByteRows{given.size(), {given.begin(), given.end()}};
    if (const std::string problem = TextPairs(start).problem_with(keys); !problem.empty()) add("key", 1, problem);
  }

  TraceSet traces_;
  const Runtime& runtime_;
  Checkup found_;
};

}  // namespace

Checkup check_up(const TraceSet& traces, std::span<const std::uint8_t> key, std::optional<std::size_t> most_traces,
                 const Runtime& runtime) {
  const std::size_t count =
      most_traces.value_or(std::clamp<std::size_t>((std::size_t{1} << 30U) / traces.trace_bytes(), 2, 2'000'000));
  if (count >= traces.size()) return Doctor(traces, runtime).examine(key);
  std::vector<std::uint32_t> ends(count);
  std::iota(ends.begin(), ends.end(), 0);
  for (std::uint32_t& index : std::span(ends).last(count / 2)) index += traces.size() - count;
  return Doctor(traces.select(ends), runtime).examine(key);
}

}  // namespace sidelight
