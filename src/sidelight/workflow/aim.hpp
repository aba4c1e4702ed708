#pragma once

#include <filesystem>

#include "sidelight/workflow/portfolio/options.hpp"

namespace sidelight {

// What the user asks a command to look for.
struct Aim {
  std::optional<Leakage> leakage{};
  // Expressions, in place of a leakage model. Only `snr` takes several.
  std::vector<std::string> targets{};
  // Expressions for the Boolean masks on the target.
  std::vector<std::string> masks{};
  std::map<std::string, std::filesystem::path> tables{};
  // Those that the target names, or all, if absent.
  std::optional<std::vector<std::size_t>> bytes{};

  bool is_open() const { return !leakage && targets.empty() && masks.empty(); }
};

// An expression at each of its bytes.
struct AimedFormulas {
  std::vector<std::string> names;
  // Absent for one that belongs to no key byte.
  std::vector<std::optional<std::size_t>> bytes;
  std::vector<Formula> formulas;

  void add(const std::string& name, const Expression& expression, const Aim& aim);
};

// The targets and, if they are masked, their shares. The aim must not be open.
AimedFormulas formulas_of(const Aim& aim);
// What a device may be expected to leak: the aim's shares, or else its target, or else the usual model of each round
// that the traces have texts for. Whole bytes count by their weights.
AimedFormulas likely_leaks(const ProfileOptions& options, const TraceSet& traces);
// The less usual Hamming model of each round, unless a model was named.
AimedFormulas other_weights(const ProfileOptions& options, const TraceSet& traces);
// Each bit of the likely leaks, if they are whole bytes or the search may take them to be.
AimedFormulas likely_bits(const ProfileOptions& options, const TraceSet& traces);
// The usual model of each of those rounds, the likelier first.
std::vector<Leakage> usual_leakages(const TraceSet& traces, bool decrypts = false);

// Sets the leakage model, its shares and the bytes.
void take_aim(const Aim& aim, ProfileOptions& options);

}  // namespace sidelight
