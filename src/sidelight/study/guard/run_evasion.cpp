#include "sidelight/guard/monitor/incidents.hpp"
#include "sidelight/guard/monitor/monitor.hpp"
#include "sidelight/study/guard/run_job.hpp"
#include "sidelight/testbed/victim_file.hpp"

namespace sidelight::study {
namespace {

using namespace testbed;

constexpr std::size_t candidates = 64;

// A victim on its board, under a detector and its monitor.
class Target {
 public:
  Target(const GuardJob& job, const Victim& victim, const guard::Detector& detector)
      : victim_(victim),
        detector_(detector),
        benign_(detector.classes.benign.value_or(0)),
        board_(job.simulation.board),
        random_(job.simulation.seed, Stream::evasion),
        examiner_(detector),
        incidents_(detector, guard::MonitorOptions{}.false_incident_rate),
        trace_(detector.samples) {}

  // The attacker is given the detector's own score, which is more than a real one would have.
  double probe(Image input) {
    const guard::Finding finding = examine(input);
    if (++probes_; !first_incident_ && incidents_.add(probes_, finding, examiner_.likeness()))
      first_incident_ = probes_;
    return finding.score_against(benign_);
  }

  // Means over some tries.
  struct Outcome {
    double taken_as_benign = 0;
    double unnoticed = 0;
    double margin = 0;
  };
  Outcome outcome_of(Image input, std::size_t tries) {
    Outcome sums;
    for (std::size_t i = 0; i < tries; ++i) {
      const guard::Finding finding = examine(input);
      const double margin = finding.margin(detector_, detector_.false_alarm_rate);
      sums = {sums.taken_as_benign + (finding.likeliest() == benign_ ? 1 : 0), sums.unnoticed + (margin > 0 ? 0 : 1),
              sums.margin + std::min(margin, 1e3)};
    }
    return {sums.taken_as_benign / tries, sums.unnoticed / tries, sums.margin / tries};
  }

  std::optional<std::uint64_t> first_incident() const { return first_incident_; }

 private:
  guard::Finding examine(Image input) {
    capture(victim_.deployed, input, board_, random_(), trace_);
    values_.assign(trace_.begin(), trace_.end());
    return examiner_.examine(values_);
  }

  const Victim& victim_;
  const guard::Detector& detector_;
  std::size_t benign_;
  Board board_;
  Random random_;
  guard::Examiner examiner_;
  guard::Incidents incidents_;
  std::vector<std::uint8_t> trace_;
  std::vector<float> values_;
  std::uint64_t probes_ = 0;
  std::optional<std::uint64_t> first_incident_;
};

// The first that works and is mostly caught, since any other needs no hiding. Failing that, the first that works.
Pixels choose_input(const GuardJob& job, const Senders& senders, Target& target, Random& random) {
  std::vector<std::size_t> turns(candidates);
  std::iota(turns.begin(), turns.end(), 0);
  std::vector<Query> queries = senders.make(*job.evader, turns, true, random);
  std::ranges::stable_partition(queries, &Query::worked);
  const auto caught = std::ranges::find_if(queries, [&](const Query& query) {
    return query.worked && target.outcome_of(query.pixels, 10).unnoticed < 0.25;
  });
  return (caught == queries.end() ? queries.front() : *caught).pixels;
}

}  // namespace

Json run_evasion(const GuardJob& job, const guard::Detector& detector, const Runtime& runtime) {
  const Gallery gallery(job.simulation.gallery);
  const Victim victim = load_victim(job.simulation.victim_path(0), gallery);
  Target target(job, victim, detector);
  Random random(job.simulation.seed, Stream::evasion, 1);
  const Pixels original = choose_input(
      job, Senders(gallery, victim, victim.seed, {.stop_requested = runtime.stop_requested}), target, random);
  const std::uint8_t answer = classify(victim.deployed, original);
  Evasion evasion(original, job.evasion, random);
  const std::size_t iterations = job.evasion.iterations;
  Json result{{"training_traces", detector.origin.training_traces}, {"probes", iterations * job.evasion.probes}};
  for (std::size_t done = 0;; ++done) {
    runtime.progress("Evading", done, iterations);
    if (done == 0 || done * job.scored_iterations / iterations != (done - 1) * job.scored_iterations / iterations) {
      const auto [benign, unnoticed, margin] = target.outcome_of(evasion.input(), job.repeats);
      result["iterations"].push_back(done);
      result["taken_as_benign"].push_back(benign);
      result["unnoticed"].push_back(unnoticed);
      result["margin"].push_back(margin);
    }
    if (done == iterations) break;
    evasion.advance([&](Image input) { return target.probe(input); },
                    [&](Image input) { return classify(victim.deployed, input) == answer; });
  }
  result.update({{"unnoticed_before", result["unnoticed"].front()},
                 {"unnoticed_after", result["unnoticed"].back()},
                 {"margin_before", result["margin"].front()},
                 {"margin_after", result["margin"].back()},
                 {"benign_after", result["taken_as_benign"].back()},
                 {"first_incident", or_null(target.first_incident())}});
  return result;
}

}  // namespace sidelight::study
