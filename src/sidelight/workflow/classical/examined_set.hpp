#pragma once

#include "sidelight/leakage/statistics/snr.hpp"
#include "sidelight/model/json.hpp"
#include "sidelight/workflow/aim.hpp"
#include "sidelight/workflow/known_traces.hpp"

namespace sidelight {

// What the classical tests share.
struct TestOptions {
  Aim aim{};
  Transforms transforms{};
  // Only the first so many are used.
  std::optional<std::size_t> max_traces{};
  // A capture of a second group, which joins the first and has a 1 in the field `second_file`.
  std::filesystem::path second_file{};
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
  ExaminedSet(const TraceInput& input, const TestOptions& options,
              const std::function<std::vector<Snr>(const ExaminedSet&)>& find_leaks, const Runtime& runtime);

  // The same set on another machine. Throws unless that has the same file.
  ExaminedSet(const Json& recipe, const Runtime& runtime);
  // Null for the part in which points of interest are found.
  const Json& recipe() const { return recipe_; }

  const TraceSet& traces() const { return traces_; }
  // The cipher key; empty if it is unknown or varies.
  const std::vector<std::uint8_t>& key() const { return key_; }
  bool key_varies() const { return key_varies_; }
  bool has_key() const { return key_varies_ || !key_.empty(); }

  // Once the traces have been read.
  SetRecord record() const;

 private:
  ExaminedSet(const TraceFile& file, const TraceInput& input, const TestOptions& options);
  // The traces that choose any points of interest, and the others.
  std::array<TraceSet, 2> parts_for(const Transforms& transforms) const;
  Json identity() const;
  void find_key(const TraceInput& input, const Runtime& runtime);

  TraceSet traces_;
  std::vector<std::uint8_t> key_;
  bool key_varies_ = false;
  SetRecord record_;
  Json recipe_;
};

// Calls visit(first trace, rows) for all of a field, a part at a time, until it returns false.
void each_part_of(const TraceSet& traces, const std::string& field, const Runtime& runtime,
                  const std::function<bool(std::size_t, const ByteRows&)>& visit);

// The traces must have the field.
bool has_varying_key(const TraceSet& traces, const Runtime& runtime);

}  // namespace sidelight
