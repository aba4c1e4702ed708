#pragma once

#include "sidelight/guard/detector.hpp"
#include "sidelight/model/model.hpp"
#include "sidelight/workflow/guard/labelled_traces.hpp"

namespace sidelight {

// Where in a trace a model looks, for one class of a detector or one key byte of an AES model.
struct Heat {
  std::string name;
  // The trace that is drawn, by its place in the file, and the means of its blocks.
  std::size_t trace;
  std::vector<double> curve;
  // Grad-CAM for each block, from 0 to 1: of that trace, and the mean over several.
  std::vector<double> relevance;
  std::vector<double> mean_relevance;
  std::size_t traces_in_mean;
  // For a detector: whether it put the drawn trace in this class.
  bool recognised = true;
};

struct Explanation {
  std::string file;
  bool simulated;
  bool of_detector;
  // The samples in each block.
  std::size_t block;
  std::vector<Heat> heats{};

  // The middle of the block that matters most, on average.
  std::size_t peak_sample(const Heat& heat) const;
};

Explanation explain(const guard::Detector& detector, const LabelledInput& input, const Runtime& runtime);
// It needs no labels.
Explanation explain(const Model& model, const LabelledInput& input, const Runtime& runtime);
// The file of either.
Explanation explain(const std::filesystem::path& model, const LabelledInput& input, const Runtime& runtime);

}  // namespace sidelight
