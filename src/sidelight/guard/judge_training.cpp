#include "sidelight/guard/judge_training.hpp"

#include "sidelight/guard/views/ripple.hpp"
#include "sidelight/nn/prediction.hpp"
#include "sidelight/numeric/moments.hpp"
#include "sidelight/numeric/ridge.hpp"
#include "sidelight/traces/each_trace.hpp"

namespace sidelight::guard {
namespace {

// Prepares the sight of a trace, for one thread.
class Viewer {
 public:
  Viewer(std::size_t samples, std::size_t ripple, const Template* pattern)
      : ripple_(ripple), pattern_(pattern), fourier_(samples), clean_(samples) {}

  static std::vector<Viewer> for_each_thread(const Runtime& runtime, std::size_t samples, std::size_t ripple,
                                             const Template* pattern) {
    std::vector<Viewer> viewers;
    viewers.reserve(runtime.threads);
    for (int thread = 0; thread < runtime.threads; ++thread) viewers.emplace_back(samples, ripple, pattern);
    return viewers;
  }

  Sight see(std::span<const float> trace, std::optional<std::ptrdiff_t> shift = std::nullopt) {
    remove_ripple(trace, ripple_, clean_);
    if (!shift && pattern_ != nullptr) shift = pattern_->find(fourier_.forward(clean_), fourier_).shift;
    return {trace, clean_, shift.value_or(0)};
  }

 private:
  std::size_t ripple_;
  const Template* pattern_;
  Fourier fourier_;
  std::vector<float> clean_;
};

}  // namespace

Examples Examples::select(std::span<const std::uint32_t> indexes) const {
  Examples chosen{rows.select(indexes), {}};
  for (const std::uint32_t index : indexes) chosen.groups.push_back(groups[index]);
  return chosen;
}

TraceSet transform_sights(const TraceSet& traces, std::size_t width, std::size_t ripple, const Template* pattern,
                          const Runtime& runtime,
                          const std::function<void(std::size_t, const Sight&, std::span<float>)>& task) {
  std::vector<Viewer> viewers = Viewer::for_each_thread(runtime, traces.samples(), ripple, pattern);
  return transform_traces(traces, width, runtime, "Reading",
                          [&](std::size_t worker, std::size_t index, std::span<const float> trace,
                              std::span<float> row) { task(index, viewers[worker].see(trace), row); });
}

Syllabus seen_through(const View& view, const Syllabus& traces, std::size_t ripple, const Template* pattern,
                      const Runtime& runtime) {
  const auto features_of = [&](const Examples& examples) -> Examples {
    const auto task = [&](std::size_t, const Sight& sight, std::span<float> row) { look(view, sight, row); };
    return {transform_sights(examples.rows, shape_of(view).size(), ripple, pattern, runtime, task), examples.groups};
  };
  return {traces.classes, features_of(traces.training), features_of(traces.validation)};
}

void each_sight(const TraceSet& traces, std::size_t ripple, const Template* pattern,
                std::vector<std::optional<std::ptrdiff_t>>& shifts, const Runtime& runtime,
                const std::function<void(std::size_t, const Sight&)>& task) {
  std::vector<Viewer> viewers = Viewer::for_each_thread(runtime, traces.samples(), ripple, pattern);
  shifts.resize(traces.size());
  each_trace(traces, runtime, "Reading", [&](std::size_t worker, std::size_t index, std::span<const float> trace) {
    const Sight sight = viewers[worker].see(trace, shifts[index]);
    shifts[index] = sight.shift;
    task(index, sight);
  });
}

Candidate heard(Judge judge, const Syllabus& features, const Runtime& runtime) {
  TraceStream stream(features.validation.rows, runtime.memory / 10, runtime);
  const Matrix logits =
      nn::predict(judge.plan(features.classes), judge.trained.parameters, judge.standardisation, stream, runtime);
  Matrix evidence(logits.rows(), features.classes.count());
  for (Eigen::Index row = 0; row < evidence.rows(); ++row) {
    std::ranges::copy(features.classes.evidence(values_of(logits, row)), evidence.row(row).begin());
  }
  return {std::move(judge), std::move(evidence)};
}

Candidate train_network(View view, const Syllabus& features, Standardisation standardisation,
                        const nn::Network& network, const nn::TrainingOptions& options, const Runtime& runtime,
                        std::vector<float> initial) {
  const std::size_t groups = features.classes.of_group.size();
  const nn::Plan plan(network, shape_of(view), groups);
  nn::TrainingData data{{features.training.rows, runtime.memory - runtime.memory / 10, runtime},
                        {features.validation.rows, runtime.memory / 10, runtime},
                        std::move(standardisation)};
  nn::Task task{features.training.groups, features.validation.groups, std::vector<double>(groups)};
  for (const std::uint8_t group : task.training_labels) task.natural_prior[group] += 1.0 / task.training_labels.size();
  task.initial_parameters = std::move(initial);
  nn::TrainedNetwork trained = std::move(nn::train(plan, data, {&task, 1}, options, runtime).front());
  return heard({std::move(view), std::move(data.standardisation), network, std::move(trained)}, features, runtime);
}

Judge train_ridge(View view, std::span<const Examples> features, const Classes& classes, const Runtime& runtime) {
  const std::size_t groups = classes.of_group.size();
  nn::Hearing hearing{{}, std::vector<double>(groups), false};
  for (const Examples& part : features)
    hearing.classes.insert(hearing.classes.end(), part.groups.begin(), part.groups.end());

  Matrix rows(hearing.classes.size(), shape_of(view).size());
  const std::span<float> values(rows.data(), rows.size());
  for (std::size_t filled = 0; const Examples& part : features) {
    part.rows.read(0, part.rows.size(), std::as_writable_bytes(values.subspan(filled)));
    filled += part.rows.size() * part.rows.samples();
  }
  const TraceSet all(features.front().rows.file(), std::make_shared<ViewTable>(rows_of(values, rows.cols())));
  TraceStream stream(all, std::size_t{8} << 20U, runtime);
  Standardisation standardisation = Standardisation::fit(stream, runtime);
  const auto as_row = [](const std::vector<double>& numbers) {
    return Eigen::RowVectorXd::Map(numbers.data(), std::ssize(numbers)).cast<float>().eval();
  };
  rows.rowwise() -= as_row(standardisation.mean());
  rows.array().rowwise() *= as_row(standardisation.scale()).array();

  Matrix targets = Matrix::Zero(rows.rows(), groups);
  for (Eigen::Index row = 0; row < rows.rows(); ++row) targets(row, hearing.classes[row]) = 1;
  const RidgeFit fit = fit_ridge(rows, targets, runtime);

  // Its outputs are near 0 and 1, and become logits by the one factor that fits best.
  const float factor = best_weight(fit.left_out, hearing, 0.1, 20);
  nn::TrainedNetwork trained{{fit.weights.data(), fit.weights.data() + fit.weights.size()}, {}};
  trained.parameters.insert(trained.parameters.end(), fit.bias.begin(), fit.bias.end());
  for (float& parameter : trained.parameters) parameter *= factor;
  return {std::move(view), std::move(standardisation), {}, std::move(trained)};
}

}  // namespace sidelight::guard
