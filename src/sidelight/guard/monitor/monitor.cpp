#include "sidelight/guard/monitor/monitor.hpp"

#include <fmt/format.h>

#include <cmath>

#include "sidelight/core/text.hpp"

namespace sidelight::guard {
namespace {

std::string detail_of(SensorFault fault, const Vitals& vitals, const Baseline& baseline) {
  switch (fault) {
    case SensorFault::stuck: return "the readings hardly change; check the sensor's clock and the capture";
    case SensorFault::saturated: return "the readings are clipped; calibrate the sensor again";
    case SensorFault::drifting:
      if (baseline.level.hold(vitals.level)) {
        return fmt::format(
            "many queries look novel at an idle level of {:.4g}, and training saw mostly {:.4g} to {:.4g}; if they are "
            "benign, use `guard adapt` with a longer capture",
            vitals.level, baseline.usual_level.low, baseline.usual_level.high);
      }
      return fmt::format("the idle level is {:.4g}, outside the {:.4g} to {:.4g} that training allows; {}",
                         vitals.level, baseline.level.low, baseline.level.high,
                         baseline.sampling.delays.empty()
                             ? "calibrate the sensor again"
                             : "check the supply, and capture with --delays " + baseline.sampling.delays);
    case SensorFault::noise:
      return fmt::format(
          "the idle noise is {:.3g}, above the {:.3g} that training allows; check the sensor, and what else runs on "
          "the chip",
          std::exp(vitals.log_noise / 2), std::exp(baseline.log_noise.high / 2));
    case SensorFault::glitch:
      return "some readings lie far beyond those of training; check the sensor, and what else runs on the chip";
    case SensorFault::dropped: return "readings are missing; lower their rate, or build the sensor with its buffer";
    case SensorFault::no_activity:
      return "a trigger came, and the sensor saw nothing run; check the trigger, and where the sensor is";
    default:
      return "what ran does not look as in training; check the rate of readings, the trigger and the network, and use "
             "`guard adapt` if the sensor has moved";
  }
}

}  // namespace

Monitor::Monitor(const Detector& detector, const MonitorOptions& options, std::function<void(const Event&)> report)
    : detector_(detector),
      baseline_(detector.baseline),
      options_(options),
      report_(std::move(report)),
      pattern_(detector.sure_template()),
      examiner_(detector),
      cutter_(baseline_, make_finder(), [this](const Cut& cut) { take(cut); }) {
  summary_.sees_activity = pattern_ != nullptr || baseline_.least_activity > 0;
  if (detector.classes.benign) incidents_.emplace(detector, options.false_incident_rate);
}

std::unique_ptr<Finder> Monitor::make_finder() const {
  if (options_.trigger_every) return find_by_clock(*options_.trigger_every, baseline_);
  if (pattern_ != nullptr) return find_by_template(*pattern_, baseline_);
  return baseline_.least_activity > 0 ? find_by_activity(baseline_) : nullptr;
}

void Monitor::add(std::span<const float> readings) {
  summary_.readings += readings.size();
  cutter_.add(readings);
}

void Monitor::add(const arrival::Trigger& trigger) {
  if (options_.trigger_every) return;
  cutter_.add(trigger);
  if (std::exchange(last_number_, trigger.inference) + 1 < trigger.inference)
    set_state(SensorFault::dropped, detail_of(SensorFault::dropped, {}, baseline_));
}

void Monitor::interrupt(std::uint64_t lost) {
  const Position at = cutter_.position();
  losing_ = lost > 0;
  cutter_.interrupt(lost);
  losing_ = false;
  if (lost == 0) return;
  summary_.lost += lost;
  lost_until_ = cutter_.position();
  set_state(at, SensorFault::dropped, detail_of(SensorFault::dropped, {}, baseline_));
}

void Monitor::judge(std::span<const float> trace) {
  const Position at = summary_.readings;
  summary_.readings += trace.size();
  judge(trace, {.trace = at, .begin = at, .end = at, .sign = Sign::trigger}, false);
}

void Monitor::take(const Cut& cut) {
  if (!cut.inference) return take_idle(cut);
  const Inference& inference = *cut.inference;
  if (std::cmp_greater(inference.end - inference.begin, baseline_.samples) && inference.whole) {
    const Vitals vitals = take_vitals(cut.readings, baseline_, clean_);
    const bool active = vitals.activity(vitals.quieter_end(), baseline_).has_value();
    return refuse(inference,
                  vitals.fault(baseline_).value_or(active ? SensorFault::unfamiliar : SensorFault::no_activity),
                  vitals);
  }
  inference.whole ? judge(cut.readings, inference, true) : take_part(cut, inference);
}

void Monitor::take_part(const Cut& cut, const Inference& inference) {
  if (losing_ || (lost_until_ && inference.trace <= *lost_until_)) return refuse(inference, SensorFault::dropped, {});
  if (2 * cut.readings.size() < baseline_.samples) return refuse(inference, std::nullopt, {});
  const Vitals vitals = take_vitals(cut.readings, baseline_, clean_);
  std::optional<SensorFault> fault = vitals.fault(baseline_);
  if (!fault && inference.sign == Sign::trigger && !vitals.activity(vitals.quieter_end(), baseline_) &&
      !shows_activity(vitals))
    fault = SensorFault::no_activity;
  refuse(inference, fault, vitals);
}

void Monitor::take_idle(const Cut& cut) {
  const bool whole = cut.readings.size() == baseline_.samples;
  if (!whole) {
    if (const std::optional<SensorFault> fault = fault_in_pause(cut.readings, baseline_))
      set_state(cut.at, fault, detail_of(*fault, {}, baseline_));
    // A short stretch proves little else, but it may be all that there is.
    if (cut.at > 0 || cut.readings.size() < 2 * baseline_.edge() || state_) return;
  }
  const Vitals vitals = take_vitals(cut.readings, baseline_, clean_);
  std::optional<SensorFault> fault = vitals.fault(baseline_);
  if (!fault && baseline_.least_activity > 0) {
    const double contrast = vitals.contrast(baseline_).score;
    const bool stirred = contrast > baseline_.least_activity || vitals.activity(vitals.first, baseline_);
    stirring_ = 0.9 * stirring_ + (stirred ? 1 : 0);
    if (contrast > std::max(baseline_.least_activity, Contrast::plain) || stirring_ > 4)
      fault = SensorFault::unfamiliar;
  }
  summary_.activity |= fault == SensorFault::unfamiliar;
  // Only an inference can show that these are over.
  if (!fault &&
      (!whole || losing_ || doubts_novelty_ || state_ == SensorFault::unfamiliar || state_ == SensorFault::no_activity))
    return;
  set_state(cut.at, fault, fault ? detail_of(*fault, vitals, baseline_) : "");
}

// If training showed none, its absence says nothing.
bool Monitor::shows_activity(const Vitals& vitals) const {
  return vitals.contrast(baseline_).score >= baseline_.least_activity;
}

void Monitor::judge(std::span<const float> trace, const Inference& inference, bool recentre) {
  const Vitals vitals = take_vitals(trace, baseline_, clean_);
  if (const std::optional<SensorFault> fault = vitals.fault(baseline_)) return refuse(inference, fault, vitals);
  // Some judges see the offset, and must not see a drift that training did not have.
  const float drift = vitals.level - std::clamp(vitals.level, baseline_.usual_level.low, baseline_.usual_level.high);
  if (recentre && drift != 0) {
    std::ranges::transform(trace, clean_.begin(), [&](float reading) { return reading - drift; });
    trace = clean_;
  }
  const auto pass_over = [&] {
    if (inference.sign == Sign::trigger) refuse(inference, SensorFault::no_activity, vitals);
  };
  // Only a template can find what the readings do not show.
  const auto is_sure = [](const Specialist& specialist) { return specialist.pattern.is_sure(); };
  const bool shows = shows_activity(vitals);
  if (!shows && std::ranges::none_of(detector_.specialists, is_sure)) return pass_over();
  const Finding finding =
      examiner_.examine(trace, inference.sign == Sign::pattern ? Acquaintance::aligned : Acquaintance::unknown);
  const bool recognised = finding.specialist && is_sure(detector_.specialists[*finding.specialist]);
  if (!recognised && !shows) return pass_over();
  if (vitals.has_glitch(baseline_)) return refuse(inference, SensorFault::glitch, vitals);
  // A template that is weak, or one of several, may fail now and then, but not for long.
  strangeness_ = 0.9 * strangeness_ + (finding.specialist || detector_.specialists.empty() ? 0 : 1);
  if (finding.faint || (!finding.specialist && (pattern_ != nullptr || strangeness_ > 3)))
    return refuse(inference, SensorFault::unfamiliar, vitals);
  if (is_in_doubt(finding, recentre ? drift : 0)) return refuse(inference, SensorFault::drifting, vitals);
  if (!doubts_novelty_ || state_ != SensorFault::drifting) set_state(inference.begin, std::nullopt, {});
  rule(inference, finding);
}

double Monitor::margin_of(const Finding& finding) const {
  return finding.margin(detector_, options_.false_alarm_rate.value_or(detector_.false_alarm_rate));
}

// The taps are uneven, so another level also bends the trace. Novelty cannot tell that from an attack.
bool Monitor::is_in_doubt(const Finding& finding, double drift) {
  bool doubtful = 2 * std::abs(drift) > baseline_.usual_level.high - baseline_.usual_level.low &&
                  detector_.classes.benign && margin_of(finding) > 0;
  if (doubtful) {
    Finding without_novelty = finding;
    without_novelty.novelty = Finding::no_evidence;
    doubtful = margin_of(without_novelty) <= 0;
  }
  doubtful_alarms_ = 0.98 * doubtful_alarms_ + (doubtful ? 1 : 0);
  doubts_novelty_ = doubtful_alarms_ > (doubts_novelty_ ? 0.5 : 3);
  return doubts_novelty_ && doubtful;
}

void Monitor::refuse(const Inference& inference, std::optional<SensorFault> fault, const Vitals& vitals) {
  if (fault) set_state(inference.begin, fault, detail_of(*fault, vitals, baseline_));
  summary_.idle += fault == SensorFault::no_activity ? 1 : 0;
  summary_.activity |= fault == SensorFault::unfamiliar;
  report_(Verdict{++summary_.queries, inference.number, inference.begin, fault ? Ruling::fault : Ruling::incomplete,
                  fault});
}

void Monitor::rule(const Inference& inference, const Finding& finding) {
  Verdict verdict{++summary_.queries, inference.number, inference.begin,
                  Ruling::classified, std::nullopt,     finding.likeliest()};
  ++summary_.judged;
  stirring_ = 0;
  summary_.activity = true;
  if (const std::optional<std::size_t> benign = detector_.classes.benign) {
    verdict.margin = margin_of(finding);
    verdict.ruling = verdict.margin > 0 ? Ruling::alarm : Ruling::benign;
    if (verdict.ruling == Ruling::alarm) verdict.of_class = finding.likeliest_alarm(*benign);
    summary_.alarms += verdict.ruling == Ruling::alarm ? 1 : 0;
  }
  report_(verdict);
  if (!incidents_) return;
  if (const std::optional<Event> change = incidents_->add(verdict.query, finding, examiner_.likeness())) {
    summary_.incidents += std::holds_alternative<Incident>(*change) ? 1 : 0;
    report_(*change);
  }
}

void Monitor::set_state(std::optional<SensorFault> fault, const std::string& detail) {
  set_state(cutter_.position(), fault, detail);
}

void Monitor::set_state(Position reading, std::optional<SensorFault> fault, const std::string& detail) {
  if (std::exchange(state_, fault) == fault) return;
  summary_.faults += fault ? 1 : 0;
  report_(SensorState{reading, fault, detail});
}

}  // namespace sidelight::guard
