#pragma once

#include <map>

#include "sidelight/guard/detector.hpp"

namespace sidelight::guard {

// Of the enrolled victims, so many whose timbre is nearest are tried.
inline constexpr std::size_t templates_tried = 3;

struct Finding {
  // Logs of the odds of each class, up to a constant.
  std::vector<double> odds;
  // The specialist that recognised the trace.
  std::optional<std::size_t> specialist{};
  // One value from end to end, as from a dead sensor.
  bool flat = false;
  // Whether the one victim's template matched far more weakly than in training, as when the sensor has moved.
  bool faint = false;
  // On the scale of log-odds.
  double novelty = no_evidence;
  // For each of the networks' groups, its log-odds against the benign class, up to a constant of its own.
  std::vector<double> group_odds{};

  static constexpr double no_evidence = -1000;

  std::size_t likeliest() const { return std::ranges::max_element(odds) - odds.begin(); }
  // The likeliest attack or, for novelty, the benign class.
  std::size_t likeliest_alarm(std::size_t benign) const;
  // What incidents are made of: a group's odds or, past the last group, the novelty.
  double suspicion(std::size_t group) const { return group < group_odds.size() ? group_odds[group] : novelty; }
  // The log-odds against a class, or the novelty if that is more. A flat trace scores above any threshold.
  double score_against(std::size_t benign) const;
  // That score less its threshold, for a detector with a benign class. Above zero is an alarm.
  double margin(const Detector& detector, double false_alarm_rate) const;
};

// What is known of a trace beforehand. A stranger goes to no specialist, and an aligned one lies as the template of the
// first does.
enum class Acquaintance { unknown, stranger, aligned };

// Runs a detector on one trace at a time. One thread may use it, and the detector must outlive it.
class Examiner {
 public:
  explicit Examiner(const Detector& detector);

  Finding examine(std::span<const float> trace, Acquaintance acquaintance = Acquaintance::unknown);

  // What the specialist saw in that trace, which is in effect a noisy copy of the input. Empty if none recognised it.
  std::span<const float> likeness() const { return likeness_; }

  // For each sample, how much it spoke for a class in the trace that was examined last, which must still be there.
  std::vector<float> relevance(std::size_t of_class);

 private:
  struct Reader {
    Reader(const Judge& judge, const Classes& classes);
    std::vector<float> features;
    nn::cpu::Engine engine;
    std::span<const float> logits;
  };

  void recognise(Finding& finding);

  const Detector& detector_;
  Fourier fourier_;
  std::vector<float> clean_;
  std::map<const Judge*, Reader> readers_;
  // Of the last trace.
  Sight sight_;
  std::vector<float> likeness_;
  std::vector<std::pair<const Judge*, double>> heard_;
};

// A finding for every trace, and its likeness if there is room for them.
std::vector<Finding> examine(const Detector& detector, const TraceSet& traces, const Runtime& runtime,
                             Acquaintance acquaintance = Acquaintance::unknown,
                             std::span<std::vector<float>> likenesses = {});

}  // namespace sidelight::guard
