#include "sidelight/guard/monitor/incidents.hpp"

#include <boost/math/tools/roots.hpp>
#include <cmath>
#include <ranges>

#include "sidelight/numeric/distance.hpp"

namespace sidelight::guard {
namespace {

// The attack that is looked for has this share of the queries, and their surprises are all above `telling`.
constexpr double attack_share = 0.07;
constexpr double telling = 5.5;
constexpr double steepness = 0.9;
// It takes more than three queries, however odd, to raise an incident.
constexpr double most_of_bar = 1 / 3.07;

// A query counts for less if one that may be its copy, and was `suspect` too, came just before. One odd input that is
// sent 50 times then stays under the bar, and one that is sent 100 times does not.
constexpr double suspect_surprise = 4;
constexpr std::uint64_t independent_after = 8;
constexpr double least_weight = 0.025;

constexpr std::uint64_t quiet_until_over = 1000;

}  // namespace

// By Lorden's bound, a sum of such steps takes at least e^bar independent benign queries to reach the bar, on average.
Incidents::Incidents(const Detector& detector, double false_incident_rate) : detector_(detector) {
  const Classes& classes = detector.classes;
  for (std::size_t group = 0; group < classes.of_group.size(); ++group) {
    if (classes.of_group[group] != classes.benign) cases_.push_back({group, classes.of_group[group]});
  }
  if (detector.novelty) cases_.push_back({classes.of_group.size(), classes.benign.value_or(0)});
  bar_ = std::log(cases_.size() / false_incident_rate);
  // A benign surprise is exponential, and the mean of e^step over it must be 1.
  const auto excess = [&](double normaliser) {
    normaliser_ = normaliser;
    constexpr double width = 0.01;
    double mean = 0;
    for (int i = 0; i < 4000; ++i) mean += std::exp(step((i + 0.5) * width) - i * width) * -std::expm1(-width);
    return mean - 1;
  };
  constexpr double largest = 100;
  normaliser_ =
      excess(largest) < 0
          ? largest
          : boost::math::tools::bisect(excess, 0.0, largest, boost::math::tools::eps_tolerance<double>(20)).first;
}

double Incidents::step(double surprise) const {
  const double ratio = surprise > telling ? normaliser_ * std::exp(steepness * surprise) : 0;
  return std::min(std::log(1 - attack_share + attack_share * ratio), most_of_bar * bar_);
}

double Incidents::weight(const Case& own, const Suspect& suspect) const {
  const double distinct = suspect.specialist ? detector_.specialists[*suspect.specialist].distinct : 0;
  for (const Suspect& earlier : std::views::reverse(own.recent)) {
    if (earlier.specialist != suspect.specialist) continue;
    if (distinct > 0 && squared_distance(earlier.likeness, suspect.likeness) > distinct) continue;
    return std::clamp((suspect.turn - earlier.turn - 2.0) / (independent_after - 2), least_weight, 1.0);
  }
  return 1;
}

std::optional<Event> Incidents::add(std::uint64_t query, const Finding& finding, std::span<const float> likeness) {
  ++turn_;
  for (Case& own : cases_) {
    const double surprise =
        detector_.panel_for(finding.specialist).tails[own.group].surprise(finding.suspicion(own.group));
    double change = step(surprise);
    if (surprise > suspect_surprise) {
      Suspect suspect{turn_, finding.specialist, {likeness.begin(), likeness.end()}};
      if (change > 0) change *= weight(own, suspect);
      if (own.recent.size() == independent_after) own.recent.pop_front();
      own.recent.push_back(std::move(suspect));
    }
    if (own.evidence == 0) own.since = query;
    own.evidence = std::clamp(own.evidence + change, 0.0, bar_);
  }
  const auto strongest = std::ranges::max_element(cases_, {}, &Case::evidence);
  if (!last_seen_) {
    if (strongest->evidence < bar_) return std::nullopt;
    last_seen_ = turn_;
    return Incident{query, strongest->of_class, strongest->since};
  }
  if (strongest->evidence > bar_ / 2) last_seen_ = turn_;
  if (turn_ - *last_seen_ < quiet_until_over) return std::nullopt;
  last_seen_.reset();
  return IncidentOver{query};
}

}  // namespace sidelight::guard
