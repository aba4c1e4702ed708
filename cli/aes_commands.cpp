#include "commands.hpp"
#include "delivery.hpp"
#include "sidelight/model/model_file.hpp"
#include "sidelight/report/evaluation_report.hpp"
#include "sidelight/study/study_report.hpp"
#include "sidelight/workflow/attack.hpp"
#include "sidelight/workflow/outputs.hpp"
#include "sidelight/workflow/profile.hpp"

namespace sidelight::cli {
namespace {

ProfileOptions profiling_of(const Request& request) {
  ProfileOptions options = request.profiling;
  options.transforms = request.testing.transforms;
  take_aim(request.testing.aim, options);
  return options;
}

Evaluation attack_with_model(const Request& request, const Runtime& runtime) {
  Model model = request.held_model ? *request.held_model : load_model(request.model);
  const ForeignLabels& labels = request.importing.labels;
  if (request.input.file.empty()) throw UsageError("TRACES is required; see `sidelight attack --help`");
  if (!labels.aim.is_open() || labels.balanced)
    throw UsageError(
        "a model knows its own labels; leave out --leakage, --target and --balanced, which are for probabilities");
  // "all" is all that the model has.
  const std::vector<std::size_t> bytes = request.chosen_bytes();
  keep_bytes(model, bytes.size() == aes::block_bytes ? std::span<const std::size_t>() : bytes, request.model.string());
  return attack(model, request.input, request.scoring, runtime);
}

}  // namespace

Result run_evaluate(const Request& request, const Runtime& runtime) {
  const std::filesystem::path report = checked_report_path(request, request.input.file, "report");
  check_kept_output(request, request.model);
  const auto evaluation = shared(evaluate(request.input, profiling_of(request), request.scoring, runtime));
  if (!request.model.empty()) save_model(evaluation->model, request.model);
  Result result = reported(request, report, evaluation);
  result.model = {evaluation, &evaluation->model};
  return result;
}

Result run_profile(const Request& request, const Runtime& runtime) {
  check_kept_output(request, request.out);
  return delivered(request, profile(request.input, profiling_of(request), runtime));
}

Result run_attack(const Request& request, const Runtime& runtime) {
  const bool given = !request.held_model && holds_probabilities(request.model, request.input.reading);
  const std::filesystem::path report =
      checked_report_path(request, request.input.file.empty() ? request.model : request.input.file, "report");
  return reported(request, report,
                  shared(given ? score_probabilities(request.model, request.importing.labels, request.input,
                                                     request.scoring, runtime)
                               : attack_with_model(request, runtime)));
}

Result run_simulate_aes(const Request& request, const Runtime& runtime) {
  check_output(request.out);
  simulate_aes(request.simulation, request.out, runtime);
  return shown_file(request.out);
}

Result run_study(const Request& request, const Runtime& runtime) {
  const auto done = shared(study::run_study(request.study, runtime));
  Result result = reported(request, done->folder / "report.html", done);
  for (const char* name : {"report.json", "report.csv"}) write_report(result.report, done->folder / name);
  return result;
}

}  // namespace sidelight::cli
