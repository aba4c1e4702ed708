#include "sidelight/workflow/profile.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "sidelight/core/text.hpp"
#include "sidelight/core/version.hpp"
#include "sidelight/traces/each_trace.hpp"
#include "sidelight/workflow/fingerprints.hpp"
#include "sidelight/workflow/portfolio/scouting.hpp"
#include "sidelight/workflow/portfolio/windows.hpp"
#include "sidelight/workflow/split.hpp"

namespace sidelight {
namespace {

constexpr std::size_t fewest_samples_to_convolve = 64;

bool is_usual(const Leakage& leakage) { return leakage == usual_leakage(round_of(leakage)); }

// Whether neighbouring samples are still neighbours in time after it, and not yet aligned.
bool keeps_time(const Transform& step) {
  using enum TransformKind;
  return step.kind != pca && step.kind != poi && step.kind != products && !step.alignment && step.ranges.size() < 2;
}

// The attack sums over a mask's values as if each were as likely, and would lose a leak that a poor mask leaves bare.
void check_masks(const KnownTraces& known, const ProfileOptions& options) {
  for (std::size_t share = 0; share + 1 < options.shares.size(); ++share) {
    const Leakage& mask = options.shares[share];
    const KnownTraces own = known.under(mask);
    for (const std::size_t byte : options.bytes) {
      std::array<double, key_candidates> counts{};
      double equal_pairs = 0;
      for (const std::uint8_t value : own.labels({mask, byte})) equal_pairs += counts[value]++;
      const double by_chance = std::pow(own.traces().size(), 2) / 2 / key_candidates;
      if (equal_pairs < 3 * by_chance + 10) continue;
      throw Error(
          known.traces().file(),
          fmt::format("its mask '{}' for key byte {} takes {} of 256, and is far from uniform; evaluate without --mask",
                      mask.name(), byte, counted(counts.size() - std::ranges::count(counts, 0), "value")));
    }
  }
}

}  // namespace

std::vector<KnownTraces> rounds_for(const KnownTraces& known, const KnownTraces& others,
                                    const std::optional<Leakage>& leakage) {
  if (leakage) return {known};
  std::vector<KnownTraces> rounds;
  for (const Round round : {Round::first, Round::last}) {
    if (known.allows(round) && others.allows(round)) rounds.push_back(known.in_round(round));
  }
  return rounds;
}

std::unique_ptr<Profiler> Profiler::search(const Screened& screened, const KnownTraces& attacked,
                                           const ProfileOptions& options, const Runtime& runtime) {
  // The validation traces choose among candidates, and so play no part in the transforms.
  const TraceSet training = screened.traces.traces().slice(0, training_count(screened.traces.traces().size()));
  const std::span key = screened.traces.key_varies() ? std::span<const std::uint8_t>() : screened.traces.given_key();
  if (Transforms windows = find_windows(options, training, key, runtime); !windows.empty()) {
    auto narrowed = std::make_unique<Profiler>(screened, attacked, options, std::move(windows), runtime);
    narrowed->provenance_.found_windows = true;
    // The windows may have shown only the text.
    if (std::ranges::all_of(narrowed->parts_, [](const Part& part) { return part.contest->knows_every_byte(); }))
      return narrowed;
  }
  return std::make_unique<Profiler>(screened, attacked, options, fitted_transforms(options, training, key, runtime),
                                    runtime);
}

Profiler::Profiler(const Screened& screened, const KnownTraces& attacked, const ProfileOptions& options,
                   Transforms transforms, const Runtime& runtime)
    : options_(options),
      runtime_(runtime),
      transforms_(std::move(transforms)),
      traces_(transforms_.empty()
                  ? screened.traces.traces()
                  : plain_copy(transformed(transforms_, screened.traces.traces()), runtime, "Transforming")),
      recorded_(traces_, false, options.training.seed, runtime) {
  const KnownTraces& known = screened.traces;
  nn::TrainingData& data = recorded_.samples().data();
  provenance_ = {.sidelight_version = std::string(version),
                 .trace_file = std::filesystem::path(traces_.file()).filename().string(),
                 .training_traces = data.training.traces().size(),
                 .validation_traces = data.validation.traces().size(),
                 .key_bytes = known.key_bytes(),
                 .training = options.training,
                 .threads = runtime.threads,
                 .last_trace = known.traces().position(traces_.size() - 1),
                 .left_out = screened.left_out,
                 .effort = options.effort,
                 .key_contradicted = known.key_contradicted()};
  check_masks(known, options);
  if (!options.lone_network() && std::ranges::all_of(transforms_, keeps_time))
    alignment_ = fit_alignment(data.training.traces(), data.standardisation, runtime);
  if (alignment_)
    aligned_.emplace(align(alignment_->alignment, traces_, runtime), true, options.training.seed, runtime);
  for (const Leakage& share : options.shares)
    parts_.emplace_back(options, std::vector{known.under(share)}).options.leakage = share;
  if (parts_.empty()) parts_.push_back({options, rounds_for(known, attacked, options.leakage)});
  for (Part& part : parts_) {
    for (KnownTraces& round : part.rounds) round = round.with_traces(traces_);
    search(part);
  }
  // They cover the texts that an attack will read.
  const Round round = round_of(options.leakage.value_or(parts_.back().contest->leakage()));
  provenance_.fingerprints = take_fingerprints(known.in_round(round), runtime);
}

void Profiler::search(Part& part) {
  std::unique_ptr<Contest>& contest = part.contest;
  std::vector<Frame*> frames{&recorded_};
  if (aligned_) frames.push_back(&*aligned_);
  // Unless a leak shows which is better.
  Frame* frame = alignment_ && alignment_->effect.variance_left < 0.5 ? frames.back() : &recorded_;
  Scouting scouting = options_.lone_network() ? glance(part.rounds, part.options, runtime_)
                                              : scout(frames, part.rounds, part.options, runtime_);
  if (scouting.frame != nullptr) frame = scouting.frame;
  const auto enter = [&](const Leakage& leakage, Frame& own) {
    const bool convolve = traces_.samples() >= fewest_samples_to_convolve && &own == frame &&
                          (!contest || contest->bits() == 0 || aligned_ || options_.effort > 1);
    auto next = std::make_unique<Contest>(own, recorded_, known_for(leakage, part.rounds), leakage, convolve,
                                          part.options, runtime_);
    // A lead that came to nothing gives way to the usual model.
    const bool astray = contest && contest->bits() == 0 && !is_usual(contest->leakage()) && is_usual(leakage);
    if (!contest || astray || next->bits() > 1.1 * contest->bits()) contest = std::move(next);
  };
  for (const Leakage& leakage : scouting.finalists) enter(leakage, *frame);
  for (const Leakage& leakage : scouting.reserves) {
    if (contest->bits() == 0) enter(leakage, *frame);
  }
  // An alignment may follow a hum, and not the cipher.
  if (contest->bits() == 0 && frame != &recorded_) enter(contest->leakage(), recorded_);
  for (Trial& trial : scouting.trials) {
    if (trial.name == contest->leakage().name()) trial.fate = Fate::kept;
  }
  part.leakages = std::move(scouting.trials);
}

Predictor Profiler::with_masks(Predictor predictor, std::size_t place) const {
  if (options_.shares.empty()) return predictor;
  predictor.target.leakage = options_.leakage.value();
  predictor.prior = EffectivePrior(std::vector(key_candidates, 1.0 * provenance_.training_traces / key_candidates));
  std::vector<Member> members;
  for (std::size_t share = 0; const Part& part : parts_) {
    const Predictor own = &part == &parts_.back() ? predictor : part.contest->predictor(place);
    for (const Member& member : own.members) members.emplace_back(member).share = share;
    ++share;
  }
  predictor.members = std::move(members);
  return predictor;
}

std::vector<Contest::RivalPredictor> Profiler::under_wrong_keys(std::span<const Contest::Rival> rivals) {
  std::vector<Contest::RivalPredictor> all = parts_.back().contest->under_wrong_keys(rivals);
  for (std::size_t i = 0; i < all.size(); ++i)
    all[i].predictor = with_masks(std::move(all[i].predictor), rivals[i].place);
  return all;
}

Model Profiler::make_model(const std::string& simulation) {
  Model model{provenance_, recorded_.samples().data().standardisation, std::nullopt, {}, transforms_};
  for (Predictor& predictor : parts_.back().contest->predictors())
    model.predictors.push_back(with_masks(std::move(predictor), model.predictors.size()));
  Provenance& provenance = model.provenance;
  provenance.simulation = simulation;
  provenance.leakages = parts_.back().leakages;
  if (options_.lone_network()) {
    provenance.training = options_.training.resolved(model.predictors.front().members.front().plan(model.samples()),
                                                     provenance.training_traces);
    provenance.effort.reset();
  }
  const auto aligns = [](const Predictor& predictor) {
    return std::ranges::any_of(predictor.members, &Member::aligned);
  };
  if (std::ranges::any_of(model.predictors, aligns))
    model.aligned = {alignment_.value().alignment, aligned_.value().samples().data().standardisation};
  return model;
}

Model profile(const TraceInput& input, const ProfileOptions& options, const Runtime& runtime) {
  options.training.check();
  const TraceFile file = open_traces(input.file, input.reading, runtime);
  const Screened screened = [&] {
    const KnownTraces known(profiling_part(file, input.attack_traces), options.leakage,
                            given_keys(file, input.key).profiling);
    // A file with two groups may have one key in the other.
    if (!file.attack_traces) check_key_applies(input, {&known});
    return screen_for_profiling(known, runtime);
  }();
  return Profiler::search(screened, screened.traces, options, runtime)->make_model(file.simulation);
}

}  // namespace sidelight
