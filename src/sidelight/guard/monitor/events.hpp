#pragma once

#include <variant>

#include "sidelight/guard/monitor/faults.hpp"
#include "sidelight/guard/monitor/tape.hpp"

// What a monitor reports. Queries count from 1, and classes are the detector's.
namespace sidelight::guard {

// A detector with no benign class only classifies. An inference is incomplete if the stream began or ended during it.
enum class Ruling { benign, alarm, classified, incomplete, fault };

struct Verdict {
  std::uint64_t query;
  std::optional<std::uint64_t> inference;
  Position reading;
  Ruling ruling;
  std::optional<SensorFault> fault{};
  // The likeliest, or for an alarm the likeliest attack, with the benign class for novelty.
  std::optional<std::size_t> of_class{};
  // The log-odds against the benign class, less the threshold.
  std::optional<double> margin{};
};

struct Incident {
  std::uint64_t query;
  std::size_t of_class;
  // Where the evidence began to gather.
  std::uint64_t since;
};

struct IncidentOver {
  std::uint64_t query;
};

// Once for each spell of a fault, and with no fault when the sensor is sound again.
struct SensorState {
  Position reading;
  std::optional<SensorFault> fault;
  // What was seen, and what to do.
  std::string detail{};
};

using Event = std::variant<Verdict, Incident, IncidentOver, SensorState>;

struct WatchSummary {
  std::uint64_t readings = 0;
  std::uint64_t lost = 0;
  std::uint64_t queries = 0;
  // Of the queries.
  std::uint64_t judged = 0;
  std::uint64_t alarms = 0;
  std::uint64_t idle = 0;
  std::uint64_t incidents = 0;
  // Spells.
  std::uint64_t faults = 0;
  // Whether any readings showed the accelerator at work.
  bool activity = false;
  // Whether the detector could tell that without a trigger.
  bool sees_activity = false;
};

}  // namespace sidelight::guard
