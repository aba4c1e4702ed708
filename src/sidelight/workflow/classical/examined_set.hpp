#pragma once

#include "sidelight/leakage/statistics/snr.hpp"
#include "sidelight/workflow/aim.hpp"
#include "sidelight/workflow/known_traces.hpp"

namespace sidelight {

// What the classical tests share.
struct TestOptions {
  Aim aim{};
  Transforms transforms{};
  // Only the first so many are used.
  std::optional<std::size_t> max_traces{};
};

// What a result says of the traces that it comes from.
struct SetRecord {
  std::string file;
  std::size_t traces = 0;
  std::size_t samples = 0;
  std::string simulation{};
  Transforms transforms{};
  std::vector<std::string> notes{};

  // "1,000 simulated traces"
  std::string counted_traces() const;
};

// The traces of a test, transformed.
class ExaminedSet {
 public:
  // Points of interest are taken from what `find_leaks` makes of some of the traces.
  ExaminedSet(const TraceFile& file, const TraceInput& input, const TestOptions& options,
              const std::function<std::vector<Snr>(const ExaminedSet&)>& find_leaks, const Runtime& runtime);

  const TraceSet& traces() const { return traces_; }
  // The cipher key; empty if it is unknown or varies.
  const std::vector<std::uint8_t>& key() const { return key_; }
  bool key_varies() const { return key_varies_; }
  bool has_key() const { return key_varies_ || !key_.empty(); }

  // Once the traces have been read.
  SetRecord record() const;

 private:
  void find_key(const TraceInput& input, const Runtime& runtime);

  TraceSet traces_;
  std::vector<std::uint8_t> key_;
  bool key_varies_ = false;
  SetRecord record_;
};

// Calls visit(first trace, rows) for all of a field, a part at a time, until it returns false.
void each_part_of(const TraceSet& traces, const std::string& field, const Runtime& runtime,
                  const std::function<bool(std::size_t, const ByteRows&)>& visit);

// The traces must have the field.
bool has_varying_key(const TraceSet& traces, const Runtime& runtime);

}  // namespace sidelight
