#pragma once

#include "sidelight/leakage/statistics/snr.hpp"
#include "sidelight/workflow/classical/examined_set.hpp"

namespace sidelight {

struct SnrResult {
  struct Target {
    std::string name;
    std::optional<std::size_t> byte;
    Snr snr;
  };

  SetRecord set;
  std::vector<Target> targets;

  std::size_t leaking() const {
    return std::ranges::count_if(targets, [](const Target& target) { return target.snr.leaks(); });
  }
};

// An open aim is at labels from a side file, or else at the usual model of the round that leaks more, or else, without
// the key, at the bytes of the text.
SnrResult signal_to_noise(const TraceInput& input, const TestOptions& options, const Runtime& runtime);

}  // namespace sidelight
