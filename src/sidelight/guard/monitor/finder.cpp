#include "sidelight/guard/monitor/finder.hpp"

#include "sidelight/guard/monitor/vitals.hpp"

namespace sidelight::guard {
namespace {

class ActivityFinder final : public Finder {
 public:
  explicit ActivityFinder(const Baseline& baseline) : baseline_(baseline) {}

  void restart(Position at) override { from_ = at; }

  Position scan(const Tape& tape, bool complete, std::deque<Inference>& found) override {
    const Position samples = baseline_.samples;
    while (tape.end() - from_ >= (complete ? static_cast<Position>(baseline_.edge()) : 2 * samples)) {
      const std::optional<Stretch> first = first_activity(tape);
      if (!first) {
        from_ += samples / 3;
        continue;
      }
      const Position begin = from_ + first->begin;
      Inference inference{begin - static_cast<Position>(baseline_.lead), begin,
                          begin + static_cast<Position>(baseline_.length)};
      if (!baseline_.one_victim) {
        inference.end = std::max<Position>(from_ + activity_until(inference.end, tape).value_or(*first).end, begin + 1);
        inference.trace = (begin + inference.end - samples) / 2;
      }
      inference.whole = inference.end <= tape.end();
      found.push_back(inference);
      from_ = inference.end;
    }
    return from_;
  }

 private:
  // A search begins where nothing runs, so that its first readings say what idle is now.
  std::optional<Stretch> activity_until(Position end, const Tape& tape) {
    vitals_ = take_vitals(tape.between(from_, std::max<Position>(end, from_ + baseline_.edge())), baseline_, clean_);
    return vitals_.activity(vitals_.first, baseline_);
  }

  // Faint work that runs on past the end is left to the next search.
  std::optional<Stretch> first_activity(const Tape& tape) {
    const std::optional<Stretch> plain = activity_until(from_ + baseline_.samples, tape);
    const auto [score, where] = vitals_.contrast(baseline_);
    const bool faint = score > std::max(baseline_.least_activity, 1.25 * Contrast::faint) &&
                       where.end + 2 * baseline_.block() < baseline_.samples;
    return faint && (!plain || where.end <= plain->begin) ? where : plain;
  }

  const Baseline& baseline_;
  Position from_ = 0;
  Vitals vitals_;
  std::vector<float> clean_;
};

class ClockFinder final : public Finder {
 public:
  ClockFinder(Position interval, const Baseline& baseline)
      : interval_(interval),
        lead_(baseline.sampling.trigger_at.value_or(baseline.lead)),
        length_(std::min<Position>(baseline.length, interval)) {}

  void restart(Position at) override { trace_ = (at + interval_ - 1) / interval_ * interval_; }

  Position scan(const Tape& tape, bool /*complete*/, std::deque<Inference>& found) override {
    for (; trace_ + lead_ < tape.end(); trace_ += interval_)
      found.push_back(
          {.trace = trace_, .begin = trace_ + lead_, .end = trace_ + lead_ + length_, .sign = Sign::trigger});
    return trace_ + lead_;
  }

 private:
  Position interval_, lead_, length_;
  Position trace_ = 0;
};

}  // namespace

std::unique_ptr<Finder> find_by_activity(const Baseline& baseline) {
  return std::make_unique<ActivityFinder>(baseline);
}

std::unique_ptr<Finder> find_by_clock(std::size_t interval, const Baseline& baseline) {
  return std::make_unique<ClockFinder>(interval, baseline);
}

}  // namespace sidelight::guard
