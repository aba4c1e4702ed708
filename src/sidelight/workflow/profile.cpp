#include "sidelight/workflow/profile.hpp"

#include <algorithm>
#include <utility>

#include "sidelight/core/version.hpp"
#include "sidelight/traces/alignment/fitting.hpp"
#include "sidelight/workflow/fingerprints.hpp"
#include "sidelight/workflow/portfolio/scouting.hpp"
#include "sidelight/workflow/split.hpp"

namespace sidelight {
namespace {

constexpr std::size_t fewest_samples_to_convolve = 64;

bool is_usual(Leakage leakage) { return leakage == usual_leakage(round_of(leakage)); }

}  // namespace

std::vector<KnownTraces> rounds_for(const KnownTraces& known, const KnownTraces& others,
                                    std::optional<Leakage> leakage) {
  if (leakage) return {known};
  std::vector<KnownTraces> rounds;
  for (const Round round : {Round::first, Round::last}) {
    if (known.allows(round) && others.allows(round)) rounds.push_back(known.in_round(round));
  }
  return rounds;
}

Profiler::Profiler(const Screened& screened, const KnownTraces& attacked, const ProfileOptions& options,
                   const Runtime& runtime)
    : options_(options),
      runtime_(runtime),
      left_out_(screened.left_out),
      rounds_(rounds_for(screened.traces, attacked, options.leakage)),
      recorded_(screened.traces.traces(), false, options.training.seed, runtime) {}

std::vector<Trial> Profiler::search() {
  const TraceSet& traces = rounds_.front().traces();
  const bool lone = options_.lone_network().has_value();
  std::vector<Frame*> frames{&recorded_};
  Frame* frame = &recorded_;
  nn::TrainingData& data = recorded_.samples().data();
  if (auto fitted = lone ? std::nullopt : fit_alignment(data.training.traces(), data.standardisation, runtime_)) {
    alignment_ = std::move(fitted->alignment);
    frames.push_back(&aligned_.emplace(align(*alignment_, traces, runtime_), true, options_.training.seed, runtime_));
    // Unless a leak shows which is better.
    if (fitted->variance_left < 0.5) frame = frames.back();
  }
  Scouting scouting = lone ? glance(rounds_, options_, runtime_) : scout(frames, rounds_, options_, runtime_);
  if (scouting.frame != nullptr) frame = scouting.frame;
  const auto enter = [&](Leakage leakage, Frame& own) {
    const bool convolve = traces.samples() >= fewest_samples_to_convolve && &own == frame &&
                          (!contest_ || contest_->bits() == 0 || aligned_ || options_.effort > 1);
    auto next =
        std::make_unique<Contest>(own, recorded_, known_for(leakage, rounds_), leakage, convolve, options_, runtime_);
    // A lead that came to nothing gives way to the usual model.
    const bool astray = contest_ && contest_->bits() == 0 && !is_usual(contest_->leakage()) && is_usual(leakage);
    if (!contest_ || astray || next->bits() > 1.1 * contest_->bits()) contest_ = std::move(next);
  };
  for (const Leakage leakage : scouting.finalists) enter(leakage, *frame);
  for (const Leakage leakage : scouting.reserves) {
    if (contest_->bits() == 0) enter(leakage, *frame);
  }
  // An alignment may follow a hum, and not the cipher.
  if (contest_->bits() == 0 && frame != &recorded_) enter(contest_->leakage(), recorded_);
  for (Trial& trial : scouting.trials) {
    if (trial.name == leakage_names.of(contest_->leakage())) trial.fate = Fate::kept;
  }
  return std::move(scouting.trials);
}

Model Profiler::make_model(const std::string& simulation) {
  std::vector<Trial> leakages = search();
  const KnownTraces& known = contest_->known();
  const TraceSet& traces = known.traces();
  nn::TrainingData& data = recorded_.samples().data();
  const std::size_t training = data.training.traces().size();
  Model model{{.sidelight_version = std::string(version),
               .trace_file = std::filesystem::path(traces.file()).filename().string(),
               .simulation = simulation,
               .training_traces = training,
               .validation_traces = traces.size() - training,
               .key_bytes = known.key_bytes(),
               .training = options_.training,
               .threads = runtime_.threads,
               .last_trace = traces.position(traces.size() - 1),
               .left_out = left_out_,
               .effort = options_.effort,
               .leakages = std::move(leakages)},
              data.standardisation,
              std::nullopt,
              contest_->predictors()};
  Provenance& provenance = model.provenance;
  if (options_.lone_network()) {
    provenance.training =
        options_.training.resolved(model.predictors.front().members.front().plan(model.samples()), training);
    provenance.effort.reset();
  }
  take_fingerprints(known.texts(), data.training, provenance.fingerprints);
  take_fingerprints(known.texts().slice(training, provenance.validation_traces), data.validation,
                    provenance.fingerprints);
  const auto aligns = [](const Predictor& predictor) {
    return std::ranges::any_of(predictor.members, &Member::aligned);
  };
  if (std::ranges::any_of(model.predictors, aligns))
    model.aligned = {alignment_.value(), aligned_.value().samples().data().standardisation};
  return model;
}

Model profile(const TraceInput& input, const ProfileOptions& options, const Runtime& runtime) {
  options.training.check();
  const TraceFile file = open_traces(input.file, input.side_files);
  // The profiler has its own copy of the texts, which for a large set are worth letting go.
  Profiler profiler = [&] {
    const KnownTraces known(profiling_part(file, input.attack_traces), options.leakage, input.key);
    // A file with two groups may have one key in the other.
    if (!file.attack_traces) check_key_applies(input, {&known});
    return Profiler(screen_for_profiling(known, runtime), known, options, runtime);
  }();
  return profiler.make_model(file.simulation);
}

}  // namespace sidelight
