#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "result.hpp"
#include "sidelight/numeric/instruction_set.hpp"
#include "sidelight/report/run_record.hpp"
#include "sidelight/study/study.hpp"
#include "sidelight/workflow/classical/cpa.hpp"
#include "sidelight/workflow/classical/ttest.hpp"
#include "sidelight/workflow/evaluate.hpp"
#include "sidelight/workflow/exchange.hpp"
#include "sidelight/workflow/guard/join.hpp"
#include "sidelight/workflow/guard/queries.hpp"
#include "sidelight/workflow/guard/train.hpp"
#include "sidelight/workflow/guard/watch.hpp"
#include "sidelight/workflow/simulate_accelerator.hpp"
#include "sidelight/workflow/simulate_aes.hpp"

namespace sidelight::cli {

// A parsed command line. Each command reads the parts that it has options for.
struct Request {
  Result (*command)(const Request&, const Runtime&) = nullptr;
  // For a call from Python, which writes only what it is told to, and may hold its model and arrays in memory.
  bool embedded = false;
  std::shared_ptr<const Model> held_model;
  std::shared_ptr<const guard::Detector> held_detector;
  std::function<void(const Json& event)> on_event;

  // The address of a Dask scheduler.
  std::string scheduler;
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
  // Its labels are also those of `attack`.
  Importing importing;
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

  // Empty for all that the model has.
  std::vector<std::size_t> chosen_bytes() const {
    return importing.labels.aim.bytes.value_or(std::vector<std::size_t>());
  }
  Runtime runtime() const { return {.threads = run.threads, .memory = run.memory, .device = run.device}; }
};

// Leaves no command if the user only asked for help or the version, which has then been printed. Throws UsageError.
void parse_request(std::vector<std::string> arguments, Request& request);

}  // namespace sidelight::cli
