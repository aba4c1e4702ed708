#pragma once

#include "sidelight/guard/examiner.hpp"
#include "sidelight/guard/monitor/cutter.hpp"
#include "sidelight/guard/monitor/events.hpp"
#include "sidelight/guard/monitor/incidents.hpp"
#include "sidelight/guard/monitor/vitals.hpp"

namespace sidelight::guard {

struct MonitorOptions {
  // The detector's own if absent.
  std::optional<double> false_alarm_rate{};
  // For each benign query.
  double false_incident_rate = 1e-5;
  // Readings from one forced trigger to the next.
  std::optional<std::size_t> trigger_every{};
};

// From readings to verdicts, incidents and faults. One thread may use it, and the detector must outlive it.
class Monitor {
 public:
  Monitor(const Detector& detector, const MonitorOptions& options, std::function<void(const Event&)> report);

  // A stream.
  void add(std::span<const float> readings);
  void add(const arrival::Trigger& trigger);
  // Also at its end, with none lost.
  void interrupt(std::uint64_t lost);

  // A trace that is already cut.
  void judge(std::span<const float> trace);

  // For faults that readings do not show.
  void set_state(std::optional<SensorFault> fault, const std::string& detail = {});

  const WatchSummary& summary() const { return summary_; }

 private:
  std::unique_ptr<Finder> make_finder() const;
  void take(const Cut& cut);
  void take_part(const Cut& cut, const Inference& inference);
  void take_idle(const Cut& cut);
  void judge(std::span<const float> trace, const Inference& inference, bool recentre);
  bool shows_activity(const Vitals& vitals) const;
  void refuse(const Inference& inference, std::optional<SensorFault> fault, const Vitals& vitals);
  double margin_of(const Finding& finding) const;
  bool is_in_doubt(const Finding& finding, double drift);
  void rule(const Inference& inference, const Finding& finding);
  void set_state(Position reading, std::optional<SensorFault> fault, const std::string& detail);

  const Detector& detector_;
  const Baseline& baseline_;
  MonitorOptions options_;
  std::function<void(const Event&)> report_;
  // The one victim's, if noise cannot match it.
  const Template* pattern_;
  Examiner examiner_;
  std::optional<Incidents> incidents_;
  Cutter cutter_;
  std::vector<float> clean_;
  std::optional<SensorFault> state_;
  // A fading count of the stretches that had faint activity and no inference.
  double stirring_ = 0;
  // The same, of the inferences that matched no template.
  double strangeness_ = 0;
  // Of late, by novelty alone and at an idle level that training seldom saw.
  double doubtful_alarms_ = 0;
  bool doubts_novelty_ = false;
  bool losing_ = false;
  // The readings after a loss may begin in the middle of anything.
  std::optional<Position> lost_until_;
  std::uint64_t last_number_ = 0;
  WatchSummary summary_;
};

}  // namespace sidelight::guard
