#include "sidelight/study/guard/job.hpp"

#include "sidelight/core/version.hpp"
#include "sidelight/testbed/traffic.hpp"

namespace sidelight::study {
namespace {

using namespace testbed;

constexpr auto detector_names =
    make_names<DetectorKind>("detector", {{"default", DetectorKind::standard},
                                          {"uniguard", DetectorKind::uniguard},
                                          {"feature-squeezing", DetectorKind::feature_squeezing},
                                          {"kernel-density", DetectorKind::kernel_density}});
constexpr auto adaptation_names = make_names<Adaptation>(
    "adaptation", {{"none", Adaptation::none}, {"benign", Adaptation::benign}, {"labelled", Adaptation::labelled}});

std::optional<nn::Network> victim_named(const std::string& text) {
  return lower_case(text) == "random" ? std::nullopt : std::optional(nn::parse_network(text));
}

// Of a pixel's 255.
double in_levels(const Value& value) { return value.real(1e-3, 255) / 255; }

using Job = GuardJob;

constexpr auto settings_table = std::to_array<Setting<Job>>({
    {"images", [](Job& job, const Value& value) { job.simulation.gallery.images = value.text(); }},
    {"fashion", [](Job& job, const Value& value) { job.simulation.gallery.surrogates[fashion] = value.text(); }},
    {"cifar10", [](Job& job, const Value& value) { job.simulation.gallery.surrogates[cifar10] = value.text(); }},
    {"cifar100", [](Job& job, const Value& value) { job.simulation.gallery.surrogates[cifar100] = value.text(); }},
    {"victim", [](Job& job, const Value& value) { job.simulation.victim.network = victim_named(value.text()); }},
    {"victims", [](Job& job, const Value& value) { job.simulation.victims = value.whole(1, 100'000); }},
    {"queries", [](Job& job, const Value& value) { job.simulation.queries.count = value.whole(90, 10'000'000); }},
    {"test-share", [](Job& job, const Value& value) { job.simulation.queries.test_share = value.real(0.01, 0.9); }},
    {"clocks", [](Job& job, const Value& value) { job.simulation.clocks = value.whole(1000, longest_capture); }},
    {"place", [](Job& job, const Value& value) { job.simulation.board.place = place_names.parse(value.text()); }},
    {"capture", [](Job& job, const Value& value) { job.simulation.board.capture = capture_names.parse(value.text()); }},
    {"read-every", [](Job& job, const Value& value) { job.simulation.board.read_every = value.whole(1, 100); }},
    {"full-load", [](Job& job, const Value& value) { job.simulation.board.full_load = value.real(0, 256); }},
    {"noiseless", [](Job& job, const Value& value) { job.simulation.board.noiseless = value.flag(); }},
    {"seed", [](Job& job, const Value& value) { job.simulation.seed = value.whole(0, INT64_MAX); }},
    {"detector", [](Job& job, const Value& value) { job.detector = detector_names.parse(value.text()); }},
    {"layers", [](Job& job, const Value& value) { job.paper.layers = value.whole(1, 100); }},
    {"units", [](Job& job, const Value& value) { job.paper.units = value.whole(1, 4096); }},
    {"window", [](Job& job, const Value& value) { job.paper.window = value.whole(3, max_samples); }},
    {"steps", [](Job& job, const Value& value) { job.paper.steps = value.whole(1, 1'000'000); }},
    {"epochs", [](Job& job, const Value& value) { job.training.enrolment.epochs = value.whole(1, 1'000'000); }},
    {"batch-size", [](Job& job, const Value& value) { job.training.enrolment.batch_size = value.whole(1, 65'536); }},
    {"learning-rate",
     [](Job& job, const Value& value) { job.training.enrolment.learning_rate = value.real(1e-12, 1); }},
    {"false-alarms", [](Job& job, const Value& value) { job.training.false_alarm_rate = value.real(1e-7, 0.5); }},
    {"learn-disturbed", [](Job& job, const Value& value) { job.learns_disturbed = value.flag(); }},
    {"learn-attacks", [](Job& job, const Value& value) { job.learns_attacks = value.flag(); }},
    {"move-to", [](Job& job, const Value& value) { job.moved_to = place_names.parse(value.text()); }},
    {"adapt", [](Job& job, const Value& value) { job.adaptation = adaptation_names.parse(value.text()); }},
    {"adapt-share", [](Job& job, const Value& value) { job.adaptation_share = value.real(0.001, 1); }},
    {"evade", [](Job& job, const Value& value) { job.evader = &attack_named(value.text()); }},
    {"budget", [](Job& job, const Value& value) { job.evasion.budget = in_levels(value); }},
    {"sigma", [](Job& job, const Value& value) { job.evasion.sigma = in_levels(value); }},
    {"step", [](Job& job, const Value& value) { job.evasion.step = in_levels(value); }},
    {"momentum", [](Job& job, const Value& value) { job.evasion.momentum = value.real(0, 0.999); }},
    {"probes", [](Job& job, const Value& value) { job.evasion.probes = value.whole(2, 65'536); }},
    {"iterations", [](Job& job, const Value& value) { job.evasion.iterations = value.whole(1, 1'000'000); }},
    {"scored-iterations", [](Job& job, const Value& value) { job.scored_iterations = value.whole(1, 1000); }},
    {"repeats", [](Job& job, const Value& value) { job.repeats = value.whole(1, 100'000); }},
});

}  // namespace

AcceleratorSimulation GuardJob::moved() const {
  AcceleratorSimulation there = simulation;
  const double tests = simulation.queries.test_share;
  const double share = tests + adaptation_share * (1 - tests);
  there.board.place = moved_to.value_or(simulation.board.place);
  there.queries.count = std::lround(share * simulation.queries.count);
  there.queries.test_share = tests / share;
  return there;
}

Subject guard_subject() {
  return {names_in(settings_table),
          {"accuracy", "classes", "unseen", "evasion"},
          [](const Json& settings) { with_settings(settings_table, settings); },
          [](const Json& settings) { guard_job_from(settings); }};
}

GuardJob guard_job_from(const Json& settings) {
  GuardJob job = with_settings(settings_table, settings);
  if (job.detector == DetectorKind::uniguard) job.training.enrolment.paper = job.paper;
  if (job.adaptation != Adaptation::none && !job.moved_to)
    throw UsageError("adapt is for a sensor that has moved; add move-to");
  if ((job.adaptation != Adaptation::none || job.evader != nullptr) && job.simulation.victims > 1)
    throw UsageError("adapt and evade are for one victim; set victims = 1, and list seeds for more");
  if (job.evader != nullptr && job.moved_to) throw UsageError("evade and move-to are two experiments; keep one");
  if (!job.uses_sensor() && (job.moved_to || job.evader != nullptr))
    throw UsageError("move-to and evade are for a detector that reads the sensor; choose default or uniguard");
  if (job.evasion.probes % 2 == 1) throw UsageError("probes come in pairs; give an even number");
  return job;
}

Json essence_of(const AcceleratorSimulation& simulation) {
  const BoardSettings& board = simulation.board;
  return {{"version", version},
          {"victim", simulation.victim.network ? nn::describe(*simulation.victim.network) : "random"},
          {"victims", simulation.victims},
          {"queries", simulation.queries.count},
          {"test_share", simulation.queries.test_share},
          {"clocks", or_null(simulation.clocks)},
          {"place", place_names.of(board.place)},
          {"capture", capture_names.of(board.capture)},
          {"read_every", board.read_every},
          {"full_load", board.full_load},
          {"noiseless", board.noiseless},
          {"seed", simulation.seed}};
}

Json essence_of_detector(const GuardJob& job) {
  const guard::EnrolmentOptions& enrolment = job.training.enrolment;
  Json essence{{"traces", essence_of(job.simulation)},
               {"detector", detector_names.of(job.detector)},
               {"learn_disturbed", job.learns_disturbed},
               {"false_alarms", or_null(job.training.false_alarm_rate)}};
  if (!job.learns_attacks) essence["learn_attacks"] = false;
  if (job.uses_sensor())
    essence["training"] = {or_null(enrolment.epochs), or_null(enrolment.batch_size), or_null(enrolment.learning_rate)};
  if (enrolment.paper)
    essence["paper"] = {job.paper.layers, job.paper.units, or_null(job.paper.window), or_null(job.paper.steps)};
  return essence;
}

Json essence_of(const GuardJob& job) {
  Json essence = essence_of_detector(job);
  if (job.moved_to)
    essence.update({{"moved", essence_of(job.moved())}, {"adapt", adaptation_names.of(job.adaptation)}});
  if (job.evader == nullptr) return essence;
  const EvasionOptions& own = job.evasion;
  essence["evasion"] = {job.evader->name, own.budget, own.sigma,      own.step,
                        own.momentum,     own.probes, own.iterations, job.scored_iterations,
                        job.repeats};
  return essence;
}

}  // namespace sidelight::study
