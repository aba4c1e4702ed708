#pragma once

#include "sidelight/core/names.hpp"

namespace sidelight::guard {

// UniGuard's four classes.
enum class Threat { benign, adversarial, backdoor, extraction };

inline constexpr auto threat_names = make_names<Threat>("class", {{"benign", Threat::benign},
                                                                  {"adversarial", Threat::adversarial},
                                                                  {"backdoor", Threat::backdoor},
                                                                  {"extraction", Threat::extraction}});

// What a trace is for, where a file says so. A held-out one is a test of a method that training never sees.
enum class Split { training, test, held_out };

inline constexpr auto split_names =
    make_names<Split>("split", {{"training", Split::training}, {"test", Split::test}, {"held-out", Split::held_out}});

}  // namespace sidelight::guard
