#include <fmt/format.h>
#include <fmt/ranges.h>

#include "commands.hpp"
#include "delivery.hpp"
#include "sidelight/core/text.hpp"
#include "sidelight/model/model_file.hpp"
#include "sidelight/testbed/victim_file.hpp"
#include "sidelight/traces/formats/hdf5_reader.hpp"
#include "sidelight/workflow/predict.hpp"
#include "terminal.hpp"

namespace sidelight::cli {
namespace {

bool is_for_detector(const Request& request) {
  return request.held_detector || (!request.held_model && sidelight_kind(request.model) == "detector");
}

Result shown_victim(const std::filesystem::path& path) {
  const Json manifest = testbed::victim_manifest(path);
  return Result::of(summary_of_victim(manifest, path), manifest);
}

}  // namespace

Result run_show(const Request& request, const Runtime& /*runtime*/) {
  if (is_for_detector(request)) return delivered(request, *detector_of(request));
  if (request.held_model) return delivered(request, *request.held_model);
  return sidelight_kind(request.model) == "victim" ? shown_victim(request.model)
                                                   : delivered(request, load_model(request.model));
}

Result run_predict(const Request& request, const Runtime& runtime) {
  check_kept_output(request, request.out);
  const LabelledInput& input = request.labelled;
  const auto found = std::make_shared<Judgements>();
  std::vector<std::string> classes;
  std::size_t count = 0;
  std::string named;
  if (is_for_detector(request)) {
    const std::shared_ptr<const guard::Detector> detector = detector_of(request);
    *found = judge_traces(*detector, input, request.guarding.false_alarm_rate, runtime);
    classes = detector->classes.names;
    count = classes.size();
    named = fmt::format("{}", fmt::join(classes, ", "));
  } else {
    const std::shared_ptr<const Model> model =
        request.held_model ? request.held_model : shared(load_model(request.model));
    found->log_probabilities = predict_labels(*model, {input.file, input.reading}, runtime);
    count = model->predictors.front().target.classes();
    named = model->leakage().name();
  }
  const Matrix& all = found->log_probabilities;
  if (!request.out.empty()) write_probabilities(all, count, request.out);
  Result result =
      Result::of(printable(fmt::format("Wrote the probabilities of {} classes ({}) for {} to {}", count, named,
                                       counted(all.rows(), "trace"), request.out.string())) +
                     "\n",
                 {{"file", request.out.string()}, {"traces", all.rows()}, {"classes", count}, {"names", classes}});
  result.arrays = {{rows_of(values_of(all), all.cols()), found}, {{"margin", {rows_of(found->margins, 1), found}}}};
  return result;
}

Result run_import(const Request& request, const Runtime& /*runtime*/) {
  check_kept_output(request, request.out);
  auto imported = import_network(request.importing, request.input.reading);
  if (auto* model = std::get_if<Model>(&imported)) return delivered(request, std::move(*model));
  if (request.out.empty())
    throw UsageError("a network of images becomes a victim, which is kept in a file; name that with --out");
  const auto& [victim, gallery] = std::get<ImportedVictim>(imported);
  testbed::save_victim(victim, gallery, request.out);
  return shown_victim(request.out);
}

Result run_export(const Request& request, const Runtime& /*runtime*/) {
  check_kept_output(request, request.out);
  if (request.out.extension() != ".onnx")
    throw UsageError("a model is exported as ONNX; give --out a name that ends in .onnx");
  request.held_model ? export_model(*request.held_model, request.chosen_bytes(), request.model.string(), request.out)
                     : export_file(request.model, request.chosen_bytes(), request.out);
  return Result::of("ONNX: " + printable(request.out.string()) + "\n", {{"file", request.out.string()}});
}

}  // namespace sidelight::cli
