#include "sidelight/workflow/verdict.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "sidelight/workflow/portfolio/contest.hpp"
#include "sidelight/workflow/wording.hpp"

namespace sidelight {
namespace {

constexpr double error_budget = 0.05;

// A strong leak passes the control on a few wrong keys, and spares the training of the rest.
struct Look {
  std::size_t wrong_keys;
  double share_of_budget;
};
constexpr std::array looks{Look{4, 0.2}, Look{most_wrong_keys, 0.8}};

// That some bytes, taken together, leak.
struct Claim {
  std::vector<std::size_t> places;
  double budget;
  Finding finding = Finding::no_information;
};

// Only the search holds a model of bits to a weight for each; a lone network learns all 256 values freely.
bool has_identity_labels(const Model& model) {
  // A mask is no function of the text, and so neither is a share.
  if (model.predictors.front().shares() > 1) return false;
  return is_identity(model.leakage()) || (model.leakage() == Leakage::sbox_bits && !model.provenance.effort);
}

// Its predictor failed the one-key control on profiling traces already.
bool counts_for_nothing(const Evaluation& evaluation, std::size_t place) {
  return evaluation.bytes[place].shares_key && evaluation.model.predictors[place].learns_text();
}

// Nothing is on record to show that its predictor learned more than the text.
bool lacks_control(const Predictor& predictor) { return predictor.shares() == 1 && !predictor.passed_control; }

class Judge {
 public:
  Judge(const Evaluation& evaluation, const ControlRunner& run_control)
      : evaluation_(evaluation), run_control_(run_control) {}

  void test(std::span<Claim> claims) const {
    for (Claim& claim : claims) claim.finding = test_lead(claim);
    for (const Look& look : looks) {
      std::vector<std::size_t> places;
      for (const Claim& claim : claims) {
        if (is_open(claim)) {
          std::ranges::copy(sharing_key(claim), std::back_inserter(places));
        }
      }
      if (places.empty()) return;
      run_control_(places, look.wrong_keys);
      for (Claim& claim : claims) {
        if (is_open(claim) && passes_control(claim, look)) claim.finding = Finding::leaks;
      }
    }
  }

  // Whether a control is due at this place, and can no longer be run.
  bool is_unchecked(std::size_t place) const {
    return !run_control_ && evaluation_.bytes[place].shares_key && lacks_control(evaluation_.model.predictors[place]);
  }

 private:
  const Measurement& measured(std::size_t place) const { return evaluation_.bytes[place].measurement.value(); }

  std::vector<std::size_t> sharing_key(const Claim& claim) const {
    std::vector<std::size_t> places = claim.places;
    std::erase_if(places, [&](std::size_t place) { return !evaluation_.bytes[place].shares_key; });
    return places;
  }

  bool has_failed_control(const Claim& claim) const {
    return std::ranges::all_of(claim.places, [&](std::size_t place) { return counts_for_nothing(evaluation_, place); });
  }
  bool is_open(const Claim& claim) const {
    return claim.finding == Finding::not_beyond_text && !has_failed_control(claim);
  }

  Finding test_lead(const Claim& claim) const {
    std::vector<double> leads(claim.places.size());
    std::ranges::transform(claim.places, leads.begin(), [&](std::size_t place) { return measured(place).lead; });
    const double p_value = leads.size() == 1 ? measured(claim.places.front()).p_value : lead_p_value(leads);
    if (p_value > claim.budget) return Finding::no_information;
    if (sharing_key(claim).empty()) return Finding::leaks;
    if (has_identity_labels(evaluation_.model)) return Finding::untestable;
    if (run_control_ || has_failed_control(claim)) return Finding::not_beyond_text;
    const bool unchecked = std::ranges::any_of(claim.places, [&](std::size_t place) { return is_unchecked(place); });
    return unchecked ? Finding::untestable : Finding::leaks;
  }

  bool passes_control(const Claim& claim, const Look& look) const {
    std::vector<Control> controls;
    for (const std::size_t place : sharing_key(claim)) controls.push_back(measured(place).control);
    return control_p_value(controls) <= claim.budget * look.share_of_budget;
  }

  const Evaluation& evaluation_;
  const ControlRunner& run_control_;
};

// Half the budget goes to the bytes one by one, and half to all of them at once, which finds a leak that is too faint
// in any one.
double budget_for_claims(std::size_t bytes) { return bytes == 1 ? error_budget : error_budget / 2; }

// `leaks` if any claim holds, and else `untestable` if any may.
Finding test_claims(Evaluation& evaluation, const ControlRunner& run_control) {
  Claim together{};
  for (std::size_t place = 0; place < evaluation.bytes.size(); ++place) {
    if (evaluation.bytes[place].exercised) together.places.push_back(place);
  }
  const std::size_t count = together.places.size();
  together.budget = budget_for_claims(count);
  std::vector<Claim> each;
  each.reserve(count);
  for (const std::size_t place : together.places) each.push_back({{place}, together.budget / count});
  const Judge judge(evaluation, run_control);
  judge.test(each);
  for (const Claim& claim : each) evaluation.bytes[claim.places.front()].finding = claim.finding;
  if (std::ranges::count(each, Finding::leaks, &Claim::finding) > 0) return Finding::leaks;
  std::erase_if(together.places, [&](std::size_t place) { return counts_for_nothing(evaluation, place); });
  Claim checked = together;
  std::erase_if(checked.places, [&](std::size_t place) { return judge.is_unchecked(place); });
  if (count > 1 && !checked.places.empty()) judge.test({&checked, 1});
  if (checked.finding == Finding::leaks) return Finding::leaks;
  if (count > 1 && checked.places != together.places) judge.test({&together, 1});
  each.push_back(together);
  return std::ranges::count(each, Finding::untestable, &Claim::finding) > 0 ? Finding::untestable
                                                                            : Finding::no_information;
}

// A model that learned the text gives back the key that it was profiled under.
bool guess_is_unchecked(const Evaluation& evaluation) {
  for (std::size_t place = 0; const ByteResult& byte : evaluation.bytes) {
    const Predictor& predictor = evaluation.model.predictors[place++];
    if (!lacks_control(predictor) || std::ranges::count(predictor.common_key_bytes, byte.guess.key) == 0) return false;
  }
  return true;
}

// The mark of a leaking device whose key was stated wrongly. A key that profiling saw may stand out by the text alone.
bool another_key_stands_out(const Evaluation& evaluation) {
  for (std::size_t place = 0; place < evaluation.bytes.size(); ++place) {
    const ByteResult& byte = evaluation.bytes[place];
    const Measurement& measured = byte.measurement.value();
    const double p_value = lead_p_value({&measured.favourite_lead, 1}) * key_candidates * evaluation.bytes.size();
    const bool profiled =
        std::ranges::count(evaluation.model.predictors[place].common_key_bytes, measured.favourite) > 0;
    if (byte.exercised && !byte.shares_key && !profiled && measured.favourite_lead > measured.lead && p_value < 1e-3) {
      return true;
    }
  }
  return false;
}

// Two things must go right. The template must find the sample among the others, and the attack must then pass its
// tests, of which the one-key control is the hardest. The margins are those at which simulated leaks are found nine
// times in ten.
double weakest_leak(const Evaluation& evaluation) {
  const std::size_t bytes = std::ranges::count_if(evaluation.bytes, &ByteResult::exercised);
  const double budget = budget_for_claims(bytes) / bytes;
  const bool controlled = std::ranges::any_of(evaluation.bytes, &ByteResult::shares_key);
  const double bar = controlled ? 1.25 * student_point(budget * looks.back().share_of_budget, most_wrong_keys - 1)
                                : student_point(budget, key_candidates - 2);
  const double for_attack = bar + 1.5;
  const double for_profiling = std::sqrt(2 * std::log(evaluation.model.recorded_samples())) + 3;
  return std::sqrt(for_attack * for_attack / evaluation.attack_set.traces +
                   for_profiling * for_profiling / evaluation.model.provenance.profiling_traces());
}

Conclusion decide(Evaluation& evaluation, const ControlRunner& run_control) {
  const AttackSet& set = evaluation.attack_set;
  if (set.used_in_profiling) return Conclusion::used_in_profiling;
  const bool recovered = evaluation.guess.confirmed.value_or(false);
  if (!set.key_known && !recovered) return Conclusion::key_unknown;
  const Conclusion of_guess =
      guess_is_unchecked(evaluation) ? Conclusion::unchecked_one_key : Conclusion::key_recovered;
  if (!set.key_known) return of_guess;
  if (std::ranges::none_of(evaluation.bytes, &ByteResult::exercised)) return Conclusion::constant_text;
  const Finding finding = test_claims(evaluation, run_control);
  if (set.key_contradicted && recovered) return of_guess;
  if (finding == Finding::leaks) return Conclusion::leakage;
  if (has_identity_labels(evaluation.model) && std::ranges::any_of(evaluation.bytes, &ByteResult::shares_key)) {
    return Conclusion::identity_with_one_key;
  }
  if (finding == Finding::untestable) return Conclusion::unchecked_one_key;
  if (another_key_stands_out(evaluation)) return Conclusion::another_key;
  return set.key_contradicted || evaluation.model.provenance.key_contradicted ? Conclusion::wrong_key
                                                                              : Conclusion::nothing;
}

}  // namespace

void reach_verdict(Evaluation& evaluation, const ControlRunner& run_control) {
  const Conclusion conclusion = decide(evaluation, run_control);
  if (conclusion == Conclusion::leakage || conclusion == Conclusion::key_recovered)
    evaluation.verdict = Verdict::leakage_found;
  if (conclusion == Conclusion::nothing) evaluation.verdict = Verdict::no_leakage_found;
  if (conclusion == Conclusion::nothing && evaluation.model.provenance.foreign.empty()) {
    // The formula is for weak leaks.
    if (const double correlation = weakest_leak(evaluation); correlation < 0.6) evaluation.weakest_leak = correlation;
  }
  evaluation.sentence = verdict_sentence(evaluation, conclusion);
  evaluation.notes = verdict_notes(evaluation, conclusion);
}

}  // namespace sidelight
