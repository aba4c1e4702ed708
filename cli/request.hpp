#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "sidelight/numeric/instruction_set.hpp"
#include "sidelight/report/run_record.hpp"
#include "sidelight/study/study.hpp"
#include "sidelight/workflow/classical/cpa.hpp"
#include "sidelight/workflow/classical/ttest.hpp"
#include "sidelight/workflow/evaluate.hpp"
#include "sidelight/workflow/guard/join.hpp"
#include "sidelight/workflow/guard/queries.hpp"
#include "sidelight/workflow/guard/train.hpp"
#include "sidelight/workflow/guard/watch.hpp"
#include "sidelight/workflow/simulate_accelerator.hpp"
#include "sidelight/workflow/simulate_aes.hpp"

namespace sidelight::cli {

// A parsed command line. Each command reads the parts that it has options for.
struct Request {
  std::function<void(const Request&, const Runtime&)> command;
  RunRecord run;
  InstructionSet kernels = InstructionSet::avx512;
  bool json = false;
  std::filesystem::path out;
  std::filesystem::path model;
  TraceInput input;
  TestOptions testing;
  TTestOptions ttest;
  CpaOptions cpa;
  Transform aligning{TransformKind::align};
  bool elastic = false;
  bool plot = false;
  std::optional<NumberType> sample_type;
  ProfileOptions profiling;
  ScoringOptions scoring;
  // Empty for all that the model has.
  std::vector<std::size_t> attacked_bytes;
  AesSimulation simulation;
  AcceleratorSimulation testbed;
  LabelledInput labelled;
  GuardTraining guarding;
  QueryExport exporting;
  Joining joining;
  SensorOptions sensor;
  Watching watching;
  // Whether `watch` leaves out benign verdicts.
  bool quiet = false;
  study::StudyOptions study;
};

// Absent if the user only asked for help or the version, which has then been printed. Throws UsageError.
std::optional<Request> parse_request(int argc, const char* const* argv);

}  // namespace sidelight::cli
