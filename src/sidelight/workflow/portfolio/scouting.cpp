#include "sidelight/workflow/portfolio/scouting.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "sidelight/core/random.hpp"
#include "sidelight/leakage/curvature.hpp"
#include "sidelight/leakage/templates.hpp"

namespace sidelight {
namespace {

// Cross-validated significance varies by chance with a deviation of about 1.4.
constexpr double stands_out = 4.5;
// Masking leaves a few tenths of a bit at most, so beside a first-order leak this strong it is not looked for.
constexpr double plain_leak_bits = 0.2;
// Beside a leak this weak, the usual model gets the whole portfolio too.
constexpr double weak_bits = 0.05;

enum class Probe { samples, quieted, components, curvature };

Features& features_for(Probe probe, Frame& frame) {
  if (probe == Probe::samples) return frame.samples();
  return probe == Probe::quieted ? *frame.quieted() : frame.components();
}

// What one probe found for one leakage model.
struct Lead {
  Leakage leakage;
  Frame* frame;
  Probe probe;
  std::vector<Strength> bytes;

  double bits() const {
    return std::transform_reduce(bytes.begin(), bytes.end(), 0.0, std::plus(), std::mem_fn(&Strength::bits));
  }
  std::size_t strongest() const { return std::ranges::max_element(bytes, {}, &Strength::bits) - bytes.begin(); }
  // Of one byte, allowing for the choice, or of all together.
  double significance() const {
    const double sum =
        std::transform_reduce(bytes.begin(), bytes.end(), 0.0, std::plus(), std::mem_fn(&Strength::significance));
    return std::max(bytes[strongest()].significance - std::log2(bytes.size()) / 4, sum / std::sqrt(bytes.size()));
  }
  // A model of whole bytes includes their weight, and must add something to it.
  double merit() const {
    if (coarse(leakage) == leakage) return bits();
    return bits() / (is_identity(leakage) ? 1.2 : 1.1);
  }
};

class Scout {
 public:
  Scout(std::span<const KnownTraces> rounds, const ProfileOptions& options, const Runtime& runtime)
      : rounds_(rounds), options_(options), runtime_(runtime) {}

  void look(Frame& frame, Probe probe) {
    for (const KnownTraces& known : rounds_) {
      std::vector<Hypothesis> hypotheses;
      for (const Leakage& leakage : considered()) {
        if (!is_possible(leakage, known, probe)) continue;
        for (const std::size_t byte : options_.bytes) hypotheses.push_back({{leakage, byte}});
      }
      const std::vector<Strength> found = measure(frame, probe, known, hypotheses);
      for (std::size_t i = 0; i < found.size(); i += options_.bytes.size()) {
        leads_.push_back({hypotheses[i].target.leakage,
                          &frame,
                          probe,
                          {found.begin() + i, found.begin() + i + options_.bytes.size()}});
      }
    }
  }

  bool found_strong_leak() const {
    return std::ranges::any_of(leads_, [](const Lead& lead) {
      return lead.significance() > stands_out && lead.bytes[lead.strongest()].bits > plain_leak_bits;
    });
  }

  Scouting conclude() {
    std::ranges::stable_sort(leads_, std::greater(), &Lead::merit);
    Scouting scouting;
    std::map<Leakage, Trial> trials;
    const Lead* first = nullptr;
    for (const Lead& lead : leads_) {
      Trial& trial =
          trials.emplace(lead.leakage, Trial{lead.leakage.name(), lead.bits() / lead.bytes.size(), Fate::weaker})
              .first->second;
      const bool wanted = scouting.finalists.size() < std::max<std::size_t>(options_.effort, 1) &&
                          std::ranges::count(scouting.finalists, lead.leakage) == 0;
      if (!wanted || lead.significance() < stands_out) continue;
      trial.fate = is_beyond_text(lead) ? Fate::weaker : Fate::learns_text;
      if (trial.fate == Fate::learns_text) continue;
      trial.bits = lead.bits() / lead.bytes.size();
      scouting.finalists.push_back(lead.leakage);
      if (first == nullptr) first = &lead;
    }
    if (first != nullptr) scouting.frame = first->frame;
    if (options_.leakage) return {{*options_.leakage}, scouting.frame};
    add_usual(first, scouting);
    for (const auto& [leakage, trial] : trials) scouting.trials.push_back(trial);
    std::ranges::stable_sort(scouting.trials, std::greater(), &Trial::bits);
    return scouting;
  }

 private:
  std::vector<Leakage> considered() const {
    if (options_.leakage) return {*options_.leakage};
    const auto kinds = std::views::values(leakage_names.entries);
    return {kinds.begin(), kinds.end()};
  }

  bool is_possible(const Leakage& leakage, const KnownTraces& known, Probe probe) const {
    if (round_of(leakage) != known.round()) return false;
    if (options_.leakage) return true;
    if (coarse(leakage) == leakage) return true;
    if (probe == Probe::curvature || options_.lone_network()) return false;
    // Identity labels need ten traces of each, and cannot pass the one-key control.
    return !is_identity(leakage) ||
           (known.traces().size() >= 2560 && known.common_key_bytes(options_.bytes.front()).empty());
  }

  std::vector<Strength> measure(Frame& frame, Probe probe, const KnownTraces& known,
                                std::span<const Hypothesis> hypotheses) const {
    std::vector<Strength> found(hypotheses.size());
    if (hypotheses.empty()) return found;
    if (probe == Probe::curvature) {
      std::ranges::transform(find_curvature(frame.components(), encryptions_of(known), hypotheses, 64, runtime_),
                             found.begin(), &Curvature::strength);
      return found;
    }
    Features& features = features_for(probe, frame);
    std::vector<TemplateRequest> requests;
    requests.reserve(hypotheses.size());
    for (const Hypothesis& hypothesis : hypotheses) {
      const Leakage& leakage = hypothesis.target.leakage;
      const Basis for_bytes = is_identity(leakage) && !options_.leakage ? Basis::classes : Basis::bits;
      requests.push_back(
          {hypothesis, coarse(leakage) == leakage ? Basis::weight : for_bytes, expectations_for(features, true)});
    }
    std::ranges::transform(fit_templates(features, encryptions_of(known), requests, true, runtime_), found.begin(),
                           &TemplateFit::strength);
    return found;
  }

  // A leak of the key shows wrong keys about a 256th as much for each value that leaks. A leak of the text shows them
  // as much as the true one.
  bool is_beyond_text(const Lead& lead) const {
    constexpr std::size_t wrong_keys = 12;
    const KnownTraces& known = known_for(lead.leakage, rounds_);
    const Target target{lead.leakage, options_.bytes[lead.strongest()]};
    if (options_.leakage || known.common_key_bytes(target.byte).empty()) return true;
    std::vector<Hypothesis> hypotheses;
    for (const std::uint32_t offset : Random(0, Stream::wrong_keys).permutation(key_candidates)) {
      if (offset != 0 && hypotheses.size() < wrong_keys)
        hypotheses.push_back({target, static_cast<std::uint8_t>(offset)});
    }
    double bits = 0;
    double significance = 0;
    for (const Strength& wrong : measure(*lead.frame, lead.probe, known, hypotheses)) {
      bits += wrong.bits / wrong_keys;
      significance += wrong.significance / wrong_keys;
    }
    return significance < 1.5 || lead.bytes[lead.strongest()].bits > 12 * bits;
  }

  double significance_of(const Leakage& leakage) const {
    double best = 0;
    for (const Lead& lead : leads_) best = std::max(best, lead.leakage == leakage ? lead.significance() : 0);
    return best;
  }

  // A network may find what no probe does.
  void add_usual(const Lead* first, Scouting& scouting) const {
    std::vector<Leakage> usual(rounds_.size());
    std::ranges::transform(rounds_, usual.begin(), usual_leakage, &KnownTraces::round);
    if (usual.size() == 2 && significance_of(usual[1]) > significance_of(usual[0]) + 2.5) std::ranges::reverse(usual);
    for (const Leakage& leakage : usual) {
      if (std::ranges::count(scouting.finalists, leakage, coarse) > 0) continue;
      const bool beside_weak = first != nullptr && round_of(leakage) == round_of(first->leakage) &&
                               first->bytes[first->strongest()].bits < weak_bits;
      (scouting.finalists.empty() || beside_weak || options_.effort > 1 ? scouting.finalists : scouting.reserves)
          .push_back(leakage);
    }
  }

  std::span<const KnownTraces> rounds_;
  const ProfileOptions& options_;
  const Runtime& runtime_;
  std::vector<Lead> leads_;
};

}  // namespace

const KnownTraces& known_for(const Leakage& leakage, std::span<const KnownTraces> rounds) {
  return *std::ranges::find(rounds, round_of(leakage), &KnownTraces::round);
}

Scouting scout(std::span<Frame* const> frames, std::span<const KnownTraces> rounds, const ProfileOptions& options,
               const Runtime& runtime) {
  if (options.leakage && frames.size() == 1) return {{*options.leakage}};
  Scout scout(rounds, options, runtime);
  for (Frame* frame : frames) {
    scout.look(*frame, Probe::samples);
    if (frame->quieted() != nullptr) scout.look(*frame, Probe::quieted);
    scout.look(*frame, Probe::components);
  }
  if (options.effort > 1 || (options.effort == 1 && !scout.found_strong_leak())) {
    for (Frame* frame : frames) scout.look(*frame, Probe::curvature);
  }
  return scout.conclude();
}

Scouting glance(std::span<const KnownTraces> rounds, const ProfileOptions& options, const Runtime& runtime) {
  if (options.leakage) return {{*options.leakage}};
  const TraceSet& traces = rounds.front().traces();
  const auto count =
      std::min(std::clamp<std::size_t>(2e9 / traces.samples() / traces.samples(), 2000, 50'000), traces.size());
  std::vector<KnownTraces> some;
  some.reserve(rounds.size());
  for (const KnownTraces& known : rounds) some.push_back(known.slice(0, count));
  Frame frame(some.front().traces(), false, options.training.seed, runtime);
  Scout scout(some, options, runtime);
  scout.look(frame, Probe::samples);
  Scouting scouting = scout.conclude();
  return {{scouting.finalists.front()}, nullptr, std::move(scouting.trials)};
}

}  // namespace sidelight
