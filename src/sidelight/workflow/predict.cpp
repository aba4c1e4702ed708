#include "sidelight/workflow/predict.hpp"

#include "sidelight/core/atomic_file.hpp"
#include "sidelight/guard/examiner.hpp"
#include "sidelight/model/prediction.hpp"
#include "sidelight/nn/weighing.hpp"
#include "sidelight/traces/formats/npy.hpp"
#include "sidelight/workflow/guard/test.hpp"

namespace sidelight {

Matrix predict_labels(const Model& model, const TraceInput& input, const Runtime& runtime) {
  const TraceSet traces = open_traces(input.file, input.reading, runtime).all_traces();
  check_length(traces, model.recorded_samples());
  ModelInput prepared(model, traces, runtime.memory, runtime);
  if (model.predictors.size() == 1) return prepared.predict(model.predictors.front());
  const std::size_t classes = model.predictors.front().target.classes();
  Matrix all(traces.size(), model.predictors.size() * classes);
  for (std::size_t place = 0; place < model.predictors.size(); ++place) {
    runtime.progress("Predicting", place, model.predictors.size());
    all.middleCols(place * classes, classes) = prepared.predict(model.predictors[place]);
  }
  return all;
}

void write_probabilities(const Matrix& log_probabilities, std::size_t classes, const std::filesystem::path& out) {
  const Matrix probabilities = log_probabilities.array().exp();
  std::vector<std::size_t> sizes{static_cast<std::size_t>(probabilities.rows()), classes};
  if (const std::size_t predictors = probabilities.cols() / classes; predictors > 1)
    sizes.insert(sizes.begin() + 1, predictors);
  const std::string header = npy_header(sizes, NumberType::float32);
  AtomicFile file(out);
  file.write(0, header);
  file.write(header.size(), std::as_bytes(values_of(probabilities)));
  file.commit();
}

Judgements judge_traces(const guard::Detector& detector, const LabelledInput& input,
                        std::optional<double> false_alarm_rate, const Runtime& runtime) {
  if (false_alarm_rate) check_rate_suits(detector, *false_alarm_rate);
  const TraceFile file = open_traces(input.file, input.reading, runtime);
  check_length(file.traces, detector.recorded_samples());
  check_realism(detector, file.traces.file(), !file.simulation.empty(), input.allow_measured);
  const std::vector<guard::Finding> findings =
      examine(detector, transformed(detector.transforms, file.all_traces()), runtime);
  const std::size_t classes = detector.classes.count();
  Matrix odds(findings.size(), classes);
  std::vector<double> margins;
  for (Eigen::Index row = 0; const guard::Finding& finding : findings) {
    std::ranges::copy(finding.odds, &odds(row, 0));
    if (const std::optional<std::size_t> benign = detector.classes.benign) {
      margins.push_back(finding.margin(detector, false_alarm_rate.value_or(detector.false_alarm_rate)));
      if (finding.flat) odds(row, *benign) = odds.row(row).minCoeff() + guard::Finding::no_evidence;
    }
    ++row;
  }
  return {nn::add_up({&odds, 1}, std::array{1.0}, std::vector<double>(classes)), std::move(margins)};
}

}  // namespace sidelight
