#pragma once

#include "sidelight/guard/detector.hpp"
#include "sidelight/model/model.hpp"
#include "sidelight/workflow/guard/labelled_traces.hpp"
#include "sidelight/workflow/known_traces.hpp"

// What a model makes of each trace, with no labels, texts or keys.
namespace sidelight {

// Log-probabilities, as [trace][predictor × class].
Matrix predict_labels(const Model& model, const TraceInput& input, const Runtime& runtime);

// As an npy file of float32, which has an axis for the predictors if there are several.
void write_probabilities(const Matrix& log_probabilities, std::size_t classes, const std::filesystem::path& out);

struct Judgements {
  // As [trace][class]. A flat trace is never benign.
  Matrix log_probabilities;
  // The log-odds past the threshold, above zero for an alarm. Empty if the detector has no benign class.
  std::vector<double> margins;
};

Judgements judge_traces(const guard::Detector& detector, const LabelledInput& input,
                        std::optional<double> false_alarm_rate, const Runtime& runtime);

}  // namespace sidelight
