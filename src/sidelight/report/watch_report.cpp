#include "sidelight/report/watch_report.hpp"

#include <fmt/format.h>

#include <cmath>

#include "sidelight/core/overloaded.hpp"
#include "sidelight/core/text.hpp"

namespace sidelight {
namespace {

using namespace guard;

std::string ruling_of(const guard::Verdict& verdict) {
  constexpr std::array names{"benign", "alarm", "classified", "incomplete", "sensor fault"};
  return verdict.fault == SensorFault::no_activity ? "no activity" : names.at(static_cast<std::size_t>(verdict.ruling));
}

std::string class_of(const guard::Verdict& verdict, const Detector& detector) {
  const std::size_t own = verdict.of_class.value_or(0);
  return verdict.ruling == Ruling::alarm ? detector.alarm_name(own) : detector.classes.names[own];
}

Json name_of(std::optional<SensorFault> fault) { return fault ? Json(fault_names.of(*fault)) : Json(); }

}  // namespace

Json document_of(const Event& event, const Detector& detector) {
  return std::visit(
      Overloaded{[&](const guard::Verdict& verdict) -> Json {
                   return {{"event", "verdict"},
                           {"query", verdict.query},
                           {"inference", or_null(verdict.inference)},
                           {"reading", verdict.reading},
                           {"verdict", ruling_of(verdict)},
                           {"class", verdict.of_class ? Json(class_of(verdict, detector)) : Json()},
                           {"margin", or_null(verdict.margin)},
                           {"fault", name_of(verdict.fault)}};
                 },
                 [&](const Incident& incident) -> Json {
                   return {{"event", "incident"},
                           {"query", incident.query},
                           {"class", detector.alarm_name(incident.of_class)},
                           {"since", incident.since}};
                 },
                 [](const IncidentOver& over) -> Json { return {{"event", "incident over"}, {"query", over.query}}; },
                 [](const SensorState& state) -> Json {
                   return {{"event", state.fault ? "sensor fault" : "sensor sound"},
                           {"reading", state.reading},
                           {"fault", name_of(state.fault)},
                           {"detail", or_null(state.detail)}};
                 }},
      event);
}

std::string line_of(const Event& event, const Detector& detector) {
  return std::visit(Overloaded{[&](const guard::Verdict& verdict) {
                                 std::string text = ruling_of(verdict);
                                 if (verdict.fault && verdict.fault != SensorFault::no_activity)
                                   text += " (" + fault_names.of(*verdict.fault) + ")";
                                 if (verdict.of_class && verdict.ruling == Ruling::alarm)
                                   text = "ALARM, " + class_of(verdict, detector);
                                 if (verdict.of_class && verdict.ruling == Ruling::classified)
                                   text = class_of(verdict, detector);
                                 return fmt::format("Query {}: {}", with_commas(verdict.query), text);
                               },
                               [&](const Incident& incident) {
                                 return fmt::format("INCIDENT: sustained {} queries, since query {}",
                                                    detector.alarm_name(incident.of_class),
                                                    with_commas(incident.since));
                               },
                               [](const IncidentOver& over) {
                                 return fmt::format("The incident is over at query {}", with_commas(over.query));
                               },
                               [](const SensorState& state) {
                                 const std::string reading = with_commas(std::max<Position>(state.reading, 0));
                                 return state.fault ? fmt::format("SENSOR FAULT ({}) at reading {}: {}",
                                                                  fault_names.of(*state.fault), reading, state.detail)
                                                    : "The sensor is sound again at reading " + reading;
                               }},
                    event);
}

Json document_of(const Watched& watched) {
  const WatchSummary& summary = watched.summary;
  return {{"event", "summary"},
          {"sentence", line_of(watched)},
          {"simulated", watched.simulated},
          {"readings", summary.readings},
          {"lost", summary.lost},
          {"activity", summary.activity},
          {"queries", summary.queries},
          {"judged", summary.judged},
          {"alarms", summary.alarms},
          {"incidents", summary.incidents},
          {"sensor_faults", summary.faults}};
}

std::string line_of(const Watched& watched) {
  const WatchSummary& summary = watched.summary;
  std::string found = fmt::format("{} of {} {} judged, {}, {}", with_commas(summary.judged),
                                  with_commas(summary.queries), summary.queries == 1 ? "query" : "queries",
                                  counted(summary.alarms, "alarm"), counted(summary.incidents, "incident"));
  // A faulty sensor cannot say that nothing ran.
  if (!summary.activity && summary.faults == (summary.idle > 0 ? 1U : 0U))
    found = summary.sees_activity ? "no activity" : "no trigger, without which this detector finds no inference";
  return fmt::format("{}{}: {}, {}.{}", counted(summary.readings, "reading"),
                     summary.lost > 0 ? fmt::format(" and {} lost", with_commas(summary.lost)) : "", found,
                     counted(summary.faults, "sensor fault"),
                     watched.simulated && summary.judged > 0 ? " The verdicts rest on simulated traces." : "");
}

}  // namespace sidelight
