#pragma once

#include <string>
#include <vector>

#include "sidelight/workflow/evaluation.hpp"

// A verdict in plain words.
namespace sidelight {

// The ground for a verdict.
enum class Conclusion {
  leakage,
  key_recovered,
  nothing,
  key_unknown,
  used_in_profiling,
  constant_text,
  identity_with_one_key,
  unchecked_one_key,
  another_key,
  wrong_key
};

std::string verdict_sentence(const Evaluation& evaluation, Conclusion conclusion);

// What a reader must also know in order to trust it.
std::vector<std::string> verdict_notes(const Evaluation& evaluation, Conclusion conclusion);

}  // namespace sidelight
