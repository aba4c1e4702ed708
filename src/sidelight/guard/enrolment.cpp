#include "sidelight/guard/enrolment.hpp"

#include <fmt/format.h>

#include <cmath>

#include "sidelight/core/parallel.hpp"
#include "sidelight/core/text.hpp"
#include "sidelight/guard/scores.hpp"
#include "sidelight/guard/views/ripple.hpp"
#include "sidelight/guard/weakening.hpp"
#include "sidelight/traces/each_trace.hpp"

namespace sidelight::guard {
namespace {

// The ridge's cost grows with the cube of its traces. A larger set lends it half as many, since networks do better
// there.
constexpr std::size_t most_ridge_traces = 3000;
constexpr std::size_t fewest_for_specialist = 50;
constexpr std::size_t fewest_to_choose = 10;

// One less the balanced accuracy of odds for the validation traces.
double errors_of(const Matrix& odds, const Syllabus& traces) {
  Confusion confusion(traces.classes.names);
  for (Eigen::Index row = 0; row < odds.rows(); ++row) {
    std::size_t likeliest = 0;
    odds.row(row).maxCoeff(&likeliest);
    confusion.add(traces.classes.of_group[traces.validation.groups[row]], likeliest);
  }
  return 1 - confusion.balanced_accuracy();
}

// Trains one kind of judge after another on the same traces.
class Academy {
 public:
  Academy(const EnrolmentOptions& options, std::size_t ripple, const Runtime& runtime)
      : options_(options), ripple_(ripple), runtime_(runtime) {}

  Candidate paper(const Syllabus& traces, const PaperOptions& paper) const {
    const std::size_t samples = traces.training.rows.samples();
    const std::size_t steps = paper.steps.value_or(paper.window ? samples / *paper.window
                                                                : std::min<std::size_t>(samples / Blocks::rows, 1000));
    const Blocks view{paper.window.value_or(divide_up(samples, std::max<std::size_t>(steps, 1))), steps};
    if (view.window > samples || view.window < Blocks::rows || steps > samples) {
      throw Error(
          traces.training.rows.file(),
          fmt::format(
              "its traces of {} cannot make {} of {}; lower --steps or --window, and keep at least 3 in a block",
              counted(samples, "sample"), counted(std::max<std::size_t>(steps, 1), "block"), with_commas(view.window)));
    }
    const nn::TrainingOptions own{.epochs = 100, .batch_size = 64, .learning_rate = 1e-3, .weight_decay = 0.01};
    return train_network(view, features(view, traces), Standardisation::scaling(view.shape().size()),
                         paper.resolved_network(), adjusted(own), runtime_);
  }

  Candidate envelope(const Syllabus& traces) const {
    const Envelope view = Envelope::fit(traces.training.rows, ripple_, runtime_);
    const Syllabus seen = features(view, traces);
    const nn::TrainingOptions own{
        .epochs = epochs_for(traces, 20), .batch_size = 64, .learning_rate = 4e-3, .weight_decay = 0.05};
    return train_network(view, seen, standardisation_of(seen),
                         nn::parse_network("conv(48,5) relu batchnorm avgpool(2) conv(64,5) relu batchnorm avgpool(2) "
                                           "conv(96,5) relu batchnorm maxpool dropout(0.2) dense(128) gelu"),
                         adjusted(own), runtime_);
  }

  Candidate shapes(const Syllabus& traces) const {
    const Shapes view = Shapes::fit(traces.training.rows, options_.seed, runtime_);
    const std::size_t count = traces.training.rows.size();
    const bool small = count + traces.validation.rows.size() <= most_ridge_traces;
    const Examples some = traces.training.select(spread_indexes(count, small ? count : most_ridge_traces / 2));
    const Syllabus seen = features(view, {traces.classes, some, traces.validation});
    Candidate candidate = heard(train_ridge(view, {&seen.training, 1}, traces.classes, runtime_), seen, runtime_);
    // It has no epoch to choose, so once it has been heard it may learn from the validation traces too.
    if (small)
      candidate.judge = train_ridge(view, std::array{seen.training, seen.validation}, traces.classes, runtime_);
    return candidate;
  }

  Candidate instants(const Syllabus& traces) const {
    std::vector<std::uint8_t> classes = traces.training.groups;
    for (std::uint8_t& own : classes) own = traces.classes.of_group[own];
    const Instants view = Instants::fit(traces.training.rows, classes, runtime_);
    const Syllabus seen = features(view, traces);
    const nn::TrainingOptions own{
        .epochs = epochs_for(traces, 20), .batch_size = 64, .learning_rate = 1e-2, .weight_decay = 0.1};
    return train_network(view, seen, standardisation_of(seen), nn::parse_network("dense(64) gelu"), adjusted(own),
                         runtime_);
  }

  // A `hardy` one also learns from weakened traces, unless that costs it much on the traces as they are.
  Candidate residual(const Syllabus& traces, const Template* pattern, bool hardy = false) const {
    const TraceSet some = spread_sample(traces.training.rows, Residual::most_traces);
    std::vector<std::optional<std::ptrdiff_t>> shifts;
    const auto source = [&](const auto& task) { each_sight(some, ripple_, pattern, shifts, runtime_, task); };
    const View view = Residual::fit(source, some.size(), some.samples(), options_.seed, runtime_.threads);
    if (!hardy) return residual_network(view, features(view, traces, pattern), epochs_for(traces, 40));
    const auto weakened = [&](const Examples& own) {
      return seen_weakened(view, own, ripple_, *pattern, options_.seed, runtime_);
    };
    const Syllabus all{traces.classes, weakened(traces.training), weakened(traces.validation)};
    const auto part = [&](std::size_t rows) {
      return Syllabus{traces.classes, mildest(all.training, rows), mildest(all.validation, rows)};
    };
    Candidate plain = residual_network(view, part(1), epochs_for(traces, 40));
    for (const std::size_t rows : {weakened_rows, std::size_t{2}}) {
      Candidate own =
          heard(residual_network(view, part(rows), 2 * epochs_for(traces, 40) / rows).judge, part(1), runtime_);
      if (errors_of(own.evidence, traces) <= 1.25 * errors_of(plain.evidence, traces) + 0.02) return own;
    }
    return plain;
  }

 private:
  Candidate residual_network(const View& view, const Syllabus& seen, std::size_t epochs) const {
    // Halfway to equal variances: the weak directions hold the triggers, but also most of the noise.
    const Standardisation equal = standardisation_of(seen);
    std::vector<double> scale = equal.scale();
    double mean_deviation = 0;
    for (const double own : scale) mean_deviation += own > 0 ? 1 / own / scale.size() : 0;
    for (double& own : scale) own = own > 0 ? std::sqrt(own / mean_deviation) : 0;
    const nn::TrainingOptions own{.epochs = epochs, .batch_size = 64, .learning_rate = 3e-3, .weight_decay = 0.3};
    return train_network(view, seen, {equal.mean(), scale},
                         nn::parse_network("dropout(0.15) dense(256) gelu dropout(0.3)"), adjusted(own), runtime_);
  }

  Syllabus features(const View& view, const Syllabus& traces, const Template* pattern = nullptr) const {
    return seen_through(view, traces, ripple_, pattern, runtime_);
  }

  Standardisation standardisation_of(const Syllabus& seen) const {
    TraceStream stream(seen.training.rows, std::size_t{8} << 20U, runtime_);
    return Standardisation::fit(stream, runtime_);
  }

  // A small set needs more epochs to make enough steps.
  static std::size_t epochs_for(const Syllabus& traces, std::size_t usual) {
    return std::clamp<std::size_t>(std::size_t{600} * 64 / traces.training.rows.size(), usual, 200);
  }

  nn::TrainingOptions adjusted(nn::TrainingOptions own) const {
    own.epochs = options_.epochs.value_or(own.epochs);
    own.batch_size = options_.batch_size.value_or(own.batch_size);
    if (options_.learning_rate) own.learning_rate = options_.learning_rate;
    own.schedule = nn::Schedule::one_cycle;
    own.average_weights = false;
    own.seed = options_.seed;
    return own;
  }

  const EnrolmentOptions& options_;
  std::size_t ripple_;
  const Runtime& runtime_;
};

std::vector<std::vector<std::uint32_t>> by_victim(std::span<const std::uint32_t> victim_of, std::size_t victims) {
  std::vector<std::vector<std::uint32_t>> indexes(victims);
  for (std::uint32_t i = 0; i < victim_of.size(); ++i) indexes[victim_of[i]].push_back(i);
  return indexes;
}

// The specialists' evidence on the validation traces, and the rows whose victim has one.
struct Testimony {
  Matrix evidence{};
  std::vector<std::uint32_t> rows{};
};

// Adds a specialist for each victim whose traces can be aligned.
Testimony add_specialists(Detector& detector, const Syllabus& traces, const Victims& victims,
                          const EnrolmentOptions& options, const Runtime& runtime) {
  const std::size_t count = victims.names.size();
  const auto training = by_victim(victims.of_training, count);
  const auto validation = by_victim(victims.of_validation, count);
  const Runtime alone = runtime.alone();
  const bool side_by_side = count > 1 && std::cmp_greater_equal(count, runtime.threads);
  const Runtime& own_runtime = side_by_side ? alone : runtime;
  std::vector<std::optional<Specialist>> specialists(count);
  Testimony testimony{Matrix(victims.of_validation.size(), traces.classes.count())};
  std::atomic<std::size_t> done = 0;
  parallel_for(side_by_side ? runtime.threads : 1, count, [&](std::size_t v) {
    if (side_by_side) runtime.progress("Enrolling victims", done++, count);
    if (training[v].size() < fewest_for_specialist || validation[v].empty()) return;
    const Syllabus own{traces.classes, traces.training.select(training[v]), traces.validation.select(validation[v])};
    std::optional<Template> pattern = Template::fit(own.training.rows, detector.ripple, own_runtime);
    if (!pattern) return;
    if (traces.classes.count() == 1) {
      specialists[v].emplace(victims.names[v], std::move(*pattern));
      return;
    }
    const bool hardy = detector.baseline.one_victim && traces.classes.benign && pattern->is_sure();
    Candidate candidate = Academy(options, detector.ripple, own_runtime).residual(own, &*pattern, hardy);
    testimony.evidence(validation[v], Eigen::placeholders::all) = candidate.evidence;
    specialists[v].emplace(victims.names[v], std::move(*pattern), std::move(candidate.judge));
  });
  for (std::uint32_t row = 0; row < victims.of_validation.size(); ++row) {
    if (specialists[victims.of_validation[row]]) testimony.rows.push_back(row);
  }
  for (std::optional<Specialist>& specialist : specialists) {
    if (specialist) detector.specialists.push_back(std::move(*specialist));
  }
  return testimony;
}

// Sets the weights of both panels, and keeps the judges that either hears.
void seat(Detector& detector, std::vector<Candidate> candidates, const Testimony& of_specialists,
          const Syllabus& traces) {
  const Classes& classes = traces.classes;
  nn::Hearing all{{}, classes.starting_odds(), classes.benign.has_value()};
  nn::Hearing enrolled = all;
  const std::vector<std::uint32_t>& known = of_specialists.rows;
  for (const std::uint8_t group : traces.validation.groups) all.classes.push_back(classes.of_group[group]);
  for (const std::uint32_t row : known) enrolled.classes.push_back(all.classes[row]);
  std::vector<Matrix> on_all;
  std::vector<Matrix> on_enrolled;
  for (Candidate& candidate : candidates) {
    on_enrolled.emplace_back(candidate.evidence(known, Eigen::placeholders::all));
    on_all.push_back(std::move(candidate.evidence));
  }
  on_enrolled.emplace_back(of_specialists.evidence(known, Eigen::placeholders::all));
  std::vector<std::size_t> counts(classes.count());
  for (const std::uint8_t own : all.classes) ++counts[own];
  // A rare class counts as much as a common one, so its few traces would choose the judge by luck.
  const bool too_few = all.balanced && on_all.size() > 1 && std::ranges::min(counts) < fewest_to_choose;
  const std::vector<double> for_strangers =
      too_few ? std::vector(on_all.size(), 1.5 / on_all.size()) : weigh(on_all, all);
  std::vector<double> for_enrolled(candidates.size() + 1);
  if (!known.empty()) for_enrolled = weigh(on_enrolled, enrolled);
  Matrix odds = nn::add_up(on_all, for_strangers, all.starting_odds);
  if (for_enrolled.back() == 0) {
    detector.specialists.clear();
    std::ranges::fill(for_enrolled, 0);
  } else {
    odds(known, Eigen::placeholders::all) = nn::add_up(on_enrolled, for_enrolled, all.starting_odds);
  }
  // General judges are slow, and misled by any change in the sensor, so beside a sure template they must earn more.
  if (detector.sure_template() != nullptr && classes.benign &&
      1.25 * errors_of(odds, traces) + 0.005 > errors_of(of_specialists.evidence, traces)) {
    std::ranges::fill(for_enrolled, 0);
    for_enrolled.back() = weigh(std::span(on_enrolled).last(1), enrolled).front();
    odds = of_specialists.evidence;
  }
  detector.origin.validation_balanced_accuracy = 1 - errors_of(odds, traces);
  for (std::size_t j = 0; j < candidates.size(); ++j) {
    if (for_strangers[j] + for_enrolled[j] == 0) continue;
    detector.judges.push_back(std::move(candidates[j].judge));
    detector.strangers.weights.push_back(for_strangers[j]);
    detector.enrolled.weights.push_back(for_enrolled[j]);
  }
  detector.strangers.weights.push_back(0);
  detector.enrolled.weights.push_back(for_enrolled.back());
}

}  // namespace

nn::Network PaperOptions::resolved_network() const {
  if (network) return *network;
  std::string text = fmt::format("conv2d(32,3,1) conv({},1)", units);
  for (std::size_t layer = 0; layer < layers; ++layer)
    text += fmt::format(" layernorm gelu bigru({}) dropout(0.3)", units);
  return nn::parse_network(text + fmt::format(" conv({},1) gelu dropout(0.3) avgpool", units));
}

Detector enrol(const Syllabus& traces, const Victims& victims, const EnrolmentOptions& options,
               const Runtime& runtime) {
  const TraceSet& training = traces.training.rows;
  Detector detector{traces.classes, training.samples(), options.paper ? 1 : find_ripple(training, runtime)};
  detector.baseline.one_victim = std::ranges::min(victims.of_training) == std::ranges::max(victims.of_training);
  const Academy academy(options, detector.ripple, runtime);
  std::vector<Candidate> candidates;
  Testimony of_specialists;
  if (options.paper) {
    candidates.push_back(academy.paper(traces, *options.paper));
  } else {
    of_specialists = add_specialists(detector, traces, victims, options, runtime);
    if (traces.classes.count() == 1) {
      detector.strangers.weights = detector.enrolled.weights = {0};
      return detector;
    }
    // Traces that show no start may still have been triggered.
    if (detector.specialists.empty()) candidates.push_back(academy.residual(traces, nullptr));
    candidates.push_back(academy.envelope(traces));
    candidates.push_back(academy.instants(traces));
    candidates.push_back(academy.shapes(traces));
  }
  seat(detector, std::move(candidates), of_specialists, traces);
  return detector;
}

}  // namespace sidelight::guard
