#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sidelight/leakage/evidence.hpp"
#include "sidelight/leakage/key_rank.hpp"
#include "sidelight/leakage/rank_curves.hpp"
#include "sidelight/model/relevance.hpp"
#include "sidelight/workflow/key_guess.hpp"

namespace sidelight {

struct ScoringOptions {
  // Decides the guess, the rank and the headline curves. The verdict always rests on the key likelihood.
  Likelihood likelihood = Likelihood::key;
  // How far the curves run; as far as the attack traces allow if absent.
  std::optional<std::size_t> max_traces{};
  Draws draws{};
};

// What the traces show of one key byte.
enum class Finding {
  // The key is unknown, the traces were used in profiling, or this byte of the text never changes.
  not_measured,
  no_information,
  leaks,
  // The key stands out, but no more than wrong keys do for models that were profiled under them.
  not_beyond_text,
  // The key stands out, but it is the one that was profiled, and no control can be run: the labels are identities, or
  // the profiling traces are not at hand.
  untestable,
};

inline constexpr auto finding_names = make_names<Finding>("finding", {{"not measured", Finding::not_measured},
                                                                      {"no information", Finding::no_information},
                                                                      {"leaks", Finding::leaks},
                                                                      {"not beyond the text", Finding::not_beyond_text},
                                                                      {"untestable", Finding::untestable}});

// What can be said of a byte only by someone who knows the key.
struct Measurement {
  Estimate perceived_information;
  double lead = 0;
  // The candidate with the highest total under the key likelihood, and its own lead.
  std::uint8_t favourite = 0;
  double favourite_lead = 0;
  // Its list of wrong keys is empty unless the one-key control was run.
  Control control;
  // Of the lead or of the information, whichever shows more, allowing for that choice.
  double p_value = 1;
  RankCurve key_curve;
  RankCurve label_curve;

  const RankCurve& curve(Likelihood likelihood) const {
    return likelihood == Likelihood::key ? key_curve : label_curve;
  }
};

struct ByteResult {
  std::size_t index = 0;
  // Where the attack key varies, this is an offset from each trace's own key, and 0 is right.
  Guess guess;
  std::optional<double> rank{};
  std::optional<Measurement> measurement{};
  // Whether many profiling traces and many attack traces had one value of this key byte.
  bool shares_key = false;
  // Whether its text or its key changes between attack traces.
  bool exercised = true;
  Finding finding = Finding::not_measured;
};

enum class Verdict { leakage_found, no_leakage_found, inconclusive };

inline constexpr auto verdict_names = make_names<Verdict>("verdict", {{"leakage found", Verdict::leakage_found},
                                                                      {"no leakage found", Verdict::no_leakage_found},
                                                                      {"inconclusive", Verdict::inconclusive}});

// What is known of the attack traces.
struct AttackSet {
  std::string file;
  std::size_t first = 0;
  std::size_t traces = 0;
  // How they were simulated; empty for measured ones.
  std::string simulation{};
  // From the profiling traces, in standard deviations.
  double shift = 0;
  LeftOut left_out{};
  bool texts_assumed = false;
  bool used_in_profiling = false;
  bool key_known = false;
  bool key_varies = false;
  bool key_replaced = false;
  bool key_contradicted = false;
  // On how the file was read.
  std::vector<std::string> notes{};
};

// The result of `attack` and of `evaluate`.
struct Evaluation {
  Model model;
  ScoringOptions options;
  AttackSet attack_set;
  std::vector<ByteResult> bytes{};
  // How often all of several bytes are first at once.
  std::optional<RankCurve> all_bytes{};
  // Among all values of those bytes together.
  std::optional<KeyRankCurve> key_rank{};
  EvidenceMap evidence{};

  SpelledKey guess{};

  Verdict verdict = Verdict::inconclusive;
  // With a negative verdict: the correlation between one sample and one byte's label that these traces would have shown
  // nine times in ten. Absent if they are too few to say.
  std::optional<double> weakest_leak{};
  std::string sentence{};
  std::vector<std::string> notes{};

  bool simulated() const { return !attack_set.simulation.empty() || !model.provenance.simulation.empty(); }
  // For all the bytes that were attacked, under the chosen likelihood.
  TracesTo90 traces_to_90() const {
    if (all_bytes) return all_bytes->traces_to_90();
    const std::optional<Measurement>& only = bytes.front().measurement;
    return only ? only->curve(options.likelihood).traces_to_90() : TracesTo90{};
  }
};

}  // namespace sidelight
