#include "sidelight/workflow/wording.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "sidelight/core/text.hpp"
#include "sidelight/leakage/custom_leakage.hpp"
#include "sidelight/workflow/known_traces.hpp"
#include "sidelight/workflow/portfolio/academy.hpp"

namespace sidelight {
namespace {

// Beyond this the network is working well outside what it was trained on. A small set gets an allowance for chance.
constexpr double notable_shift = 0.25;

std::string name_bytes(const std::vector<std::size_t>& indexes) {
  if (indexes.size() == aes::block_bytes) return "all 16 key bytes";
  return fmt::format("key byte{} {}", indexes.size() == 1 ? "" : "s", fmt::join(indexes, ", "));
}

template <typename Predicate>
std::vector<std::size_t> bytes_where(const Evaluation& evaluation, Predicate holds) {
  std::vector<std::size_t> indexes;
  for (const ByteResult& byte : evaluation.bytes) {
    if (holds(byte)) indexes.push_back(byte.index);
  }
  return indexes;
}

std::vector<std::size_t> bytes_with(const Evaluation& evaluation, Finding finding) {
  return bytes_where(evaluation, [&](const ByteResult& byte) { return byte.finding == finding; });
}

std::string what_is_revealed(const Evaluation& evaluation) {
  const auto reveal = [](std::size_t traces, const std::vector<std::size_t>& indexes) {
    return fmt::format("{} reveal{} {} nine times in ten", counted(traces, "trace"), traces == 1 ? "s" : "",
                       name_bytes(indexes));
  };
  const std::optional<std::size_t> for_all = evaluation.traces_to_90().value;
  if (for_all && bytes_with(evaluation, Finding::leaks).size() == evaluation.bytes.size()) {
    return reveal(*for_all, bytes_with(evaluation, Finding::leaks));
  }
  std::optional<std::pair<std::size_t, std::size_t>> weakest;
  for (const ByteResult& byte : evaluation.bytes) {
    if (byte.finding != Finding::leaks || !byte.measurement) continue;
    const std::optional<std::size_t> traces =
        byte.measurement->curve(evaluation.options.likelihood).traces_to_90().value;
    if (traces && (!weakest || *traces < weakest->first)) weakest = {*traces, byte.index};
  }
  const std::string all_traces = counted(evaluation.attack_set.traces, "attack trace");
  if (evaluation.bytes.size() == 1) {
    const ByteResult& byte = evaluation.bytes.front();
    return fmt::format("key byte {} has rank {} with all {}, and takes more than {} to reveal nine times in ten",
                       byte.index, byte.rank.value_or(0), all_traces,
                       with_commas(byte.measurement.value().key_curve.traces.back()));
  }
  if (bytes_with(evaluation, Finding::leaks).empty()) {
    return fmt::format("no one key byte is significant with {}, but together the {} rank far better than chance",
                       all_traces, evaluation.bytes.size());
  }
  const std::size_t first = bytes_where(evaluation, [](const ByteResult& byte) { return byte.rank == 1; }).size();
  std::string text = fmt::format("{} of {} key bytes rank{} first with all {}", first, evaluation.bytes.size(),
                                 first == 1 ? "s" : "", all_traces);
  if (for_all) return text + ", and " + with_commas(*for_all) + " reveal them all nine times in ten";
  return weakest ? text + ", and " + reveal(weakest->first, {weakest->second}) : text;
}

std::string what_was_tried(const Model& model) {
  const Provenance& from = model.provenance;
  const std::string models = from.leakages.empty() ? "the " + model.leakage().name() + " model"
                                                   : counted(from.leakages.size(), "leakage model");
  if (!from.effort)
    return fmt::format(
        "One network was tried, under the {} model; without --network, or with more traces, a search may find what it "
        "missed.",
        model.leakage().name());
  const std::vector<Trial>& tried = model.predictors.front().candidates;
  const bool networks =
      std::ranges::any_of(tried, [](const Trial& trial) { return !is_template(recipe_names.parse(trial.name)); });
  return fmt::format("{} were tried, under {}; more traces{} may find what they missed.",
                     networks ? "Templates and networks" : "Only templates", models,
                     networks || *from.effort == 0 ? " or a higher --effort" : "");
}

std::string what_would_show(const Evaluation& evaluation) {
  if (!evaluation.weakest_leak) return "These traces are too few to be sure of showing even a strong first-order leak.";
  const double correlation = *evaluation.weakest_leak;
  return fmt::format(
      "With this many traces, {} would nine times in ten have found a first-order leak with a correlation of {:.2g} "
      "between one sample and the {} label (a signal-to-noise ratio of {:.2g}).",
      evaluation.model.provenance.effort ? "the search" : "the default search, though perhaps not this network,",
      correlation, evaluation.model.leakage().name(), correlation * correlation / (1 - correlation * correlation));
}

void add_notes_on_search(const Evaluation& evaluation, Conclusion conclusion, std::vector<std::string>& notes) {
  const Model& model = evaluation.model;
  if (!model.provenance.leakages.empty() && conclusion != Conclusion::nothing && model.leakage() != Leakage::sbox_hw) {
    notes.push_back(fmt::format("The profiling traces fit the {} model best.", model.leakage().name()));
  }
  if (model.provenance.found_windows) {
    notes.push_back(
        fmt::format("The search {}kept the {} of {} in which the SNR shows a leak; --window chooses others.",
                    model.transforms.front().alignment ? "aligned the traces, and " : "",
                    counted(model.samples(), "sample"), with_commas(model.recorded_samples())));
  }
  if (std::string note = note_on(model.transforms); !note.empty()) notes.push_back(std::move(note));
  if (const std::size_t shares = model.predictors.front().shares(); shares > 1)
    notes.push_back(
        fmt::format("The {} shares were profiled apart, with the masks known. The attack combines them, and is not "
                    "given the masks.",
                    shares));
  if (const CustomLeakage* own = model.leakage().own();
      own != nullptr &&
      std::ranges::any_of(own->extras, [](const Input& input) { return !is_cipher_field(input.field); }))
    notes.emplace_back(
        "The attack read the target's other fields too. If those are masks, which an attacker would not know, use "
        "--mask.");
  if (model.aligned) {
    notes.push_back(fmt::format("The traces are misaligned, and were aligned {} first.",
                                model.aligned->alignment.elastic ? "piece by piece" : "by whole shifts"));
  }
  const auto set_aside = bytes_where(evaluation, [&](const ByteResult& byte) {
    return std::ranges::count(model.predictors[&byte - evaluation.bytes.data()].candidates, Fate::learns_text,
                              &Trial::fate) > 0;
  });
  if (!set_aside.empty()) {
    notes.push_back(
        fmt::format("For {}, some candidates did nearly as well under wrong keys, and so learn the known text. They do "
                    "not count; profiling with varying keys would let them.",
                    name_bytes(set_aside)));
  }
}

// What a negative verdict may have missed.
void add_caveats(const Evaluation& evaluation, std::vector<std::string>& notes) {
  const Model& model = evaluation.model;
  if (!model.provenance.foreign.empty()) {
    notes.push_back(
        fmt::format("This does not show that the device is safe. Only {} was tried, under the {} model. Check its key "
                    "byte and its labels, and that the traces are scaled as in its training.",
                    model.provenance.foreign, model.leakage().name()));
    return;
  }
  notes.push_back("This does not show that the device is safe. " + what_was_tried(model));
  if (model.predictors.front().shares() == 1) notes.push_back(what_would_show(evaluation));
  if (model.provenance.training_traces < model.samples()) {
    notes.push_back(fmt::format("{} are few for {}; profile on more, or cut them to the window of one round.",
                                counted(model.provenance.training_traces, "training trace"),
                                counted(model.samples(), "sample")));
  }
  const auto of_last_round = [](const Trial& trial) {
    return round_of(leakage_names.parse(trial.name)) == Round::last;
  };
  const std::vector<Trial>& tried = model.provenance.leakages;
  if (const std::size_t last = std::ranges::count_if(tried, of_last_round);
      !tried.empty() && (last == 0 || last == tried.size())) {
    notes.emplace_back(last == 0 ? "Without ciphertexts, the last round could not be tried."
                                 : "Without plaintexts, the first round could not be tried.");
  }
  if (evaluation.attack_set.texts_assumed && model.provenance.leakages.empty()) {
    notes.push_back(fmt::format("The file does not name its data, which was taken to be the {}.",
                                round_of(model.leakage()) == Round::last
                                    ? "ciphertexts"
                                    : "plaintexts; if it is the ciphertexts, use --leakage last-round-hd"));
  }
}

void add_notes_on_control(const Evaluation& evaluation, std::vector<std::string>& notes) {
  if (const auto doubtful = bytes_with(evaluation, Finding::not_beyond_text); !doubtful.empty()) {
    notes.push_back(fmt::format(
        "For {}, the true key stands out but does not clearly beat models profiled under wrong keys. The traces may "
        "show only the known text there; profiling with varying keys would settle it.",
        name_bytes(doubtful)));
  }
  if (!evaluation.model.provenance.foreign.empty() && evaluation.verdict == Verdict::leakage_found) {
    notes.emplace_back(
        "The model was profiled elsewhere. This result holds if that was on other traces, and under other keys: with "
        "one key for both, a device that leaks only its text could look like this.");
  }
  if (const auto untested = bytes_with(evaluation, Finding::untestable);
      !untested.empty() && evaluation.verdict == Verdict::leakage_found) {
    notes.push_back(
        fmt::format("For {}, the model was profiled under this same key, and may have learned only the text.",
                    name_bytes(untested)));
  }
}

void add_notes_on_key(const Evaluation& evaluation, Conclusion conclusion, std::vector<std::string>& notes) {
  const AttackSet& set = evaluation.attack_set;
  if (set.key_varies) {
    notes.emplace_back(
        "The key changes between attack traces, so candidates are ranked as offsets from each trace's own key.");
  }
  if (set.key_replaced) {
    notes.emplace_back(key_replaced_note);
  }
  if (set.key_contradicted && conclusion != Conclusion::wrong_key) {
    notes.emplace_back("The stated key, to which the ranks refer, does not turn the plaintexts into the ciphertexts.");
  }
  if (evaluation.model.provenance.key_contradicted && !set.key_contradicted) {
    notes.emplace_back("The key under which the model was profiled does not turn its plaintexts into its ciphertexts.");
  }
  if (evaluation.model.provenance.key_bytes > aes::block_bytes) {
    notes.push_back(
        fmt::format("This is AES-{}: the bytes are those of one round key, which is not the whole cipher key.",
                    8 * evaluation.model.provenance.key_bytes));
  }
}

void add_notes_on_traces(const Evaluation& evaluation, std::vector<std::string>& notes) {
  const AttackSet& set = evaluation.attack_set;
  notes.insert(notes.end(), set.notes.begin(), set.notes.end());
  for (const auto& [part, left_out] :
       {std::pair{"Profiling", evaluation.model.provenance.left_out}, std::pair{"Attack", set.left_out}}) {
    if (const std::string reasons = left_out.describe(); !reasons.empty()) {
      notes.push_back(fmt::format("{} traces left out: {}.", part, reasons));
    }
  }
  if (const auto idle = bytes_where(evaluation, [](const ByteResult& byte) { return !byte.exercised; });
      !idle.empty()) {
    notes.push_back(fmt::format("The text never changes at {}, so nothing can be measured there.", name_bytes(idle)));
  }
  if (set.simulation.empty() && evaluation.simulated())
    notes.emplace_back("The model was profiled on simulated traces.");
  if (set.shift > notable_shift + 2 / std::sqrt(set.traces)) {
    notes.push_back(fmt::format(
        "The attack traces lie {:.2g} standard deviations from the profiling traces on average, which can hide a leak. "
        "Check the scope's offset and gain.",
        set.shift));
  }
}

}  // namespace

std::string verdict_sentence(const Evaluation& evaluation, Conclusion conclusion) {
  const std::string traces =
      counted(evaluation.attack_set.traces, evaluation.attack_set.simulation.empty() ? "trace" : "simulated trace");
  const std::string where = evaluation.attack_set.simulation.empty() ? "" : " on simulated traces";
  const std::string inconclusive = "Inconclusive" + where + ": ";
  switch (conclusion) {
    case Conclusion::leakage: return "Leakage found" + where + ": " + what_is_revealed(evaluation) + ".";
    case Conclusion::key_recovered:
      return "Leakage found: " + traces + " gave a key that turns their plaintexts into their ciphertexts.";
    case Conclusion::nothing: return "No leakage found with " + traces + " by these methods.";
    case Conclusion::key_unknown:
      return inconclusive +
             (evaluation.guess.confirmed
                  ? "the best guess does not turn the plaintexts into the ciphertexts, so some byte of it is wrong."
                  : "the key is unknown, and there is no way to check the best guess.");
    case Conclusion::used_in_profiling:
      return inconclusive +
             "attack traces were also used in profiling, so nothing can be measured on them; hold some back with "
             "--attack-traces.";
    case Conclusion::identity_with_one_key:
      return inconclusive +
             "with identity labels and one key for profiling and attack, a leak of the key cannot be told from a leak "
             "of the "
             "text; profile with varying keys, or use a Hamming model.";
    case Conclusion::unchecked_one_key:
      return inconclusive +
             "the key stands out, but the model was profiled under it, and a device that leaks only its text could "
             "look "
             "the same; `evaluate` runs the control that tells them apart.";
    case Conclusion::constant_text:
      return inconclusive + "the attacked bytes of the text never change; capture with random plaintexts.";
    case Conclusion::another_key:
      return inconclusive + "the stated key does not stand out, but another one does; check the key.";
    case Conclusion::wrong_key: break;
  }
  return inconclusive + "no leakage found with " + traces +
         ", but the key does not turn the plaintexts into the ciphertexts, so the labels may be wrong; check the key.";
}

std::vector<std::string> verdict_notes(const Evaluation& evaluation, Conclusion conclusion) {
  std::vector<std::string> notes;
  if (conclusion == Conclusion::nothing) add_caveats(evaluation, notes);
  add_notes_on_control(evaluation, notes);
  add_notes_on_search(evaluation, conclusion, notes);
  add_notes_on_key(evaluation, conclusion, notes);
  add_notes_on_traces(evaluation, notes);
  return notes;
}

}  // namespace sidelight
