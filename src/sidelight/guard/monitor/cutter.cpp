#include "sidelight/guard/monitor/cutter.hpp"

#include "sidelight/core/overloaded.hpp"

namespace sidelight::guard {
namespace {

// The supply rings for so long after an inference.
constexpr Position ringing = 16;
constexpr Position least_idle = 64;
constexpr Position ample_idle = 2048;
// After so many traces' lengths, a short stretch of idle readings is better than a long one that is old.
constexpr Position stale_after = 50;

}  // namespace

Cutter::Cutter(const Baseline& baseline, std::unique_ptr<Finder> finder, std::function<void(const Cut&)> take)
    : baseline_(baseline),
      samples_(baseline.samples),
      finder_(std::move(finder)),
      take_(std::move(take)),
      trace_(samples_) {
  interrupt(0);
}

void Cutter::add(std::span<const float> readings) {
  tape_.add(readings);
  // A trigger that stays high must not make the tape grow.
  if (open_ && tape_.end() - open_->begin > samples_) close(true);
  deliver(false);
}

void Cutter::add(const arrival::Trigger& trigger) {
  close(true);
  if (trigger.busy) open_ = {0, tape_.end(), 0, trigger.inference, trigger.on_time, Sign::trigger};
}

void Cutter::add(const Arrival& arrival) {
  std::visit(Overloaded{[&](const arrival::Readings& readings) { add(readings.values); },
                        [&](const arrival::Trigger& trigger) { add(trigger); },
                        [&](const arrival::Gap& gap) { interrupt(gap.lost); }, [](const arrival::Silence&) {},
                        [&](const auto&) { interrupt(0); }},
             arrival);
}

void Cutter::interrupt(std::uint64_t lost) {
  close(false);
  deliver(true);
  tape_ = Tape(last_end_ = checked_ = tape_.end() + lost);
  idle_ = Tape();
  finding_ = finder_ && (finding_ || lost == 0);
  if (finding_) finder_->restart(tape_.end());
}

// The traces of several victims have their inferences about the middle, unless they were triggered.
void Cutter::close(bool whole) {
  std::optional<Inference> closed = std::exchange(open_, std::nullopt);
  // A glitch on the trigger, which may not even be wired, is no inference.
  if (!closed || (whole && closed->whole && finder_ &&
                  20 * (tape_.end() - closed->begin) < static_cast<Position>(baseline_.length)))
    return;
  if (finding_) {
    finder_->scan(tape_, true, found_);
    std::erase_if(found_, [&](const Inference& other) { return other.end > closed->begin; });
  }
  finding_ = false;
  Inference& inference = found_.emplace_back(*closed);
  inference.end = tape_.end();
  inference.whole &= whole;
  const Position spare = std::max<Position>(samples_ - (inference.end - inference.begin), 0);
  // Work may go on for a while before it shows.
  const Position lead = std::min<Position>(baseline_.lead, spare * 3 / 4);
  inference.trace = inference.begin - baseline_.sampling.trigger_at.value_or(baseline_.one_victim ? lead : spare / 2);
}

void Cutter::deliver(bool complete) {
  Position settled = open_ ? open_->begin : tape_.end();
  if (finding_ && !open_) settled = std::min(finder_->scan(tape_, complete, found_), tape_.end());
  // What the finder has not settled must stay on the tape.
  if (finding_ && open_) return;
  if (complete) settled = tape_.end();
  for (; !found_.empty(); found_.pop_front()) {
    const Inference& inference = found_.front();
    deliver_idle(inference.begin, true);
    const Position next_begin = found_.size() > 1 ? found_[1].begin : settled;
    const Position needed =
        found_.size() > 1 || open_ ? std::min(next_begin, inference.trace + samples_) : inference.trace + samples_;
    if (!complete && std::min(next_begin, tape_.end()) < needed) break;
    deliver(inference, next_begin);
  }
  if (found_.empty()) deliver_idle(settled, complete);
  tape_.release(std::min(checked_, found_.empty() ? settled - samples_ : found_.front().trace));
}

void Cutter::deliver_idle(Position until, bool complete) {
  for (; checked_ + samples_ <= until; checked_ += samples_)
    take_({checked_, tape_.between(checked_, checked_ + samples_)});
  if (!complete || until <= checked_) return;
  take_({checked_, tape_.between(checked_, until)});
  checked_ = until;
}

void Cutter::deliver(Inference inference, Position next_begin) {
  const Position trace = inference.trace;
  const Position end = trace + samples_;
  const Position own_from = std::clamp(std::max(std::min(last_end_, inference.begin), tape_.begin()), trace, end);
  const Position own_to = std::clamp(std::min(std::max(next_begin, inference.end), tape_.end()), own_from, end);
  // Without a trigger, a beginning is known only to a block.
  const Position idle_until = inference.begin - (inference.sign == Sign::trigger ? 0 : baseline_.block());
  remember_idle(std::max(last_end_ + ringing, idle_until - ample_idle), idle_until);
  last_end_ = inference.end;
  checked_ = std::max(checked_, std::min(inference.end + ringing, tape_.end()));
  inference.whole &= inference.end <= tape_.end();
  if (!inference.whole || idle_.begin() == idle_.end() || own_to - own_from == samples_) {
    inference.whole &= tape_.begin() <= trace && end <= tape_.end();
    return take_({std::max(trace, tape_.begin()), tape_.between(trace, end), inference});
  }
  fill(trace, trace, own_from);
  std::ranges::copy(tape_.between(own_from, own_to), trace_.begin() + (own_from - trace));
  fill(trace, own_to, end);
  take_({trace, trace_, inference});
}

void Cutter::remember_idle(Position from, Position to) {
  from = std::max(from, tape_.begin());
  const Position ripple = baseline_.ripple;
  const Position count = (to - from) / ripple * ripple;
  const bool worse =
      count < std::min(idle_.end() - idle_.begin(), ample_idle / 2) && to - idle_.end() < stale_after * samples_;
  if (count < least_idle || worse) return;
  idle_ = Tape(from);
  idle_.add(tape_.between(from, from + count));
}

void Cutter::fill(Position trace, Position from, Position to) {
  const std::span<const float> idle = idle_.between(idle_.begin(), idle_.end());
  const Position count = std::ssize(idle);
  for (Position phase = ((from - idle_.begin()) % count + count) % count; from < to; from += count - phase, phase = 0)
    std::ranges::copy(idle.subspan(phase, std::min(count - phase, to - from)), &trace_[from - trace]);
}

}  // namespace sidelight::guard
