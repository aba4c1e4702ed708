#pragma once

#include <deque>

#include "sidelight/guard/examiner.hpp"
#include "sidelight/guard/monitor/events.hpp"

namespace sidelight::guard {

// Gathers evidence over queries, by Page's cumulative sum for each kind of attack. docs/watching.md has the method.
class Incidents {
 public:
  // The detector must have a benign class, and outlive this.
  Incidents(const Detector& detector, double false_incident_rate);

  // Returns an Incident or an IncidentOver, if this query brings one.
  std::optional<Event> add(std::uint64_t query, const Finding& finding, std::span<const float> likeness);

 private:
  struct Suspect {
    std::uint64_t turn;
    std::optional<std::size_t> specialist;
    std::vector<float> likeness;
  };
  struct Case {
    std::size_t group;
    std::size_t of_class;
    double evidence = 0;
    std::uint64_t since = 0;
    std::deque<Suspect> recent{};
  };

  double step(double surprise) const;
  double weight(const Case& own, const Suspect& suspect) const;

  const Detector& detector_;
  double bar_ = 0;
  double normaliser_ = 1;
  // Queries that were judged.
  std::uint64_t turn_ = 0;
  std::vector<Case> cases_;
  // While an incident lasts, the turn at which it last showed.
  std::optional<std::uint64_t> last_seen_;
};

}  // namespace sidelight::guard
