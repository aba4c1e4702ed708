#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace sidelight::guard {

// The number of a reading in its stream, counting lost ones. A trace may begin before the stream does.
using Position = std::int64_t;

// The latest readings of a stream, without a break.
class Tape {
 public:
  explicit Tape(Position first = 0) : first_(first) {}

  Position begin() const { return first_; }
  Position end() const { return first_ + std::ssize(values_); }

  // As much of a stretch as is here.
  std::span<const float> between(Position from, Position to) const {
    from = std::clamp(from, begin(), end());
    return std::span(values_).subspan(from - first_, std::clamp(to, from, end()) - from);
  }

  void add(std::span<const float> values) { values_.insert(values_.end(), values.begin(), values.end()); }

  // Readings are moved only once more can go than stay.
  void release(Position before) {
    const Position count = std::min(before, end()) - first_;
    if (2 * count < std::ssize(values_)) return;
    values_.erase(values_.begin(), values_.begin() + count);
    first_ += count;
  }

 private:
  Position first_;
  std::vector<float> values_;
};

// What says that an inference ran.
enum class Sign { activity, pattern, trigger };

// Where an inference lies in a stream.
struct Inference {
  // Of the trace that is cut for it.
  Position trace;
  Position begin;
  Position end;
  // As the sensor counted it.
  std::optional<std::uint64_t> number{};
  // False if the stream began, broke or ended during it.
  bool whole = true;
  Sign sign = Sign::activity;
};

}  // namespace sidelight::guard
