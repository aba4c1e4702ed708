#pragma once

#include "sidelight/core/names.hpp"

namespace sidelight::guard {

// Why readings cannot be judged.
enum class SensorFault { stuck, saturated, drifting, noise, glitch, silent, dropped, rate, no_activity, unfamiliar };

inline constexpr auto fault_names = make_names<SensorFault>("fault", {{"stuck", SensorFault::stuck},
                                                                      {"saturated", SensorFault::saturated},
                                                                      {"drifting", SensorFault::drifting},
                                                                      {"noise", SensorFault::noise},
                                                                      {"glitch", SensorFault::glitch},
                                                                      {"silent", SensorFault::silent},
                                                                      {"dropped", SensorFault::dropped},
                                                                      {"rate", SensorFault::rate},
                                                                      {"no activity", SensorFault::no_activity},
                                                                      {"unfamiliar", SensorFault::unfamiliar}});

}  // namespace sidelight::guard
