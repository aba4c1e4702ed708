#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "arrays.hpp"
#include "program.hpp"
#include "request.hpp"
#include "sidelight/core/version.hpp"
#include "sidelight/model/detector_file.hpp"
#include "sidelight/model/model_file.hpp"
#include "sidelight/workflow/outputs.hpp"
#include "waiting.hpp"

// sidelight/_core.pyi describes these.
namespace sidelight::python {
namespace {

using cli::Result;
using namespace nb::literals;

std::string text_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

std::vector<std::string> texts_of(const std::vector<nb::bytes>& all) {
  std::vector<std::string> texts(all.size());
  std::ranges::transform(all, texts.begin(), text_of);
  return texts;
}

void hold_arrays(const nb::dict& arrays, cli::Request& request) {
  std::map<std::filesystem::path, HeldArray>& held = request.input.reading.held;
  for (const auto [key, entry] : arrays) {
    const auto name = nb::cast<std::string>(key);
    HeldArray& own = held[name];
    own = {field_of(entry[1], nb::cast<std::string>(entry[0]), name),
           {},
           nb::cast<std::string>(entry[3]),
           nb::cast<std::string>(entry[4])};
    for (const auto [field, values] : nb::cast<nb::dict>(entry[2]))
      own.fields[nb::cast<std::string>(field)] = field_of(values, nb::cast<std::string>(field), name);
  }
  request.labelled.reading.held = request.watching.reading.held = held;
}

Result run(const std::vector<nb::bytes>& arguments, const std::string& description, const nb::dict& arrays,
           const Result* trained, nb::handle progress, nb::handle outcomes, nb::handle on_event) {
  cli::Request request{.embedded = true, .run = {description}};
  if (trained != nullptr)
    std::tie(request.held_model, request.held_detector) = std::tie(trained->model, trained->detector);
  if (!on_event.is_none()) {
    request.on_event = [on_event](const Json& event) {
      const nb::gil_scoped_acquire held;
      on_event(to_python(event));
    };
  }
  hold_arrays(arrays, request);
  cli::parse_request(texts_of(arguments), request);
  if (request.command == nullptr) throw UsageError("that only asks for help; see help(sidelight)");
  Result result;
  run_watched(request.runtime(), progress, [&](Runtime runtime) {
    if (!outcomes.is_none()) runtime.cluster = cluster_of(outcomes, *runtime.stop_requested);
    result = request.command(request, runtime);
  });
  return result;
}

nb::bytes run_job(const nb::bytes& job) {
  std::string outcome;
  run_watched({}, nb::none(),
              [&, own = text_of(job)](const Runtime& runtime) { outcome = study::run_remote_job(own, runtime); });
  return nb::bytes(outcome.data(), outcome.size());
}

int run_program(const std::vector<nb::bytes>& arguments, nb::handle connect) {
  nb::object outcomes;
  const std::vector<std::string> texts = texts_of(arguments);
  const nb::gil_scoped_release released;
  return cli::run_program(texts, [&](const std::string& address, const std::atomic<bool>& stop_requested) {
    const nb::gil_scoped_acquire held;
    outcomes = connect(address);
    return cluster_of(outcomes, stop_requested);
  });
}

template <typename Work>
auto without_gil(Work work) {
  const nb::gil_scoped_release released;
  return work();
}

nb::tuple arrays_of(const Result& result) {
  const HeldSet& held = result.arrays.value();
  nb::dict fields;
  for (const auto& [name, numbers] : held.fields) fields[to_python(name)] = to_python(numbers);
  for (const auto& [name, texts] : held.text_fields) fields[to_python(name)] = to_python(Json(texts));
  return nb::make_tuple(to_python(held.traces), fields);
}

void bind_result(nb::module_& module) {
  using Path = const std::filesystem::path&;
  using Released = nb::call_guard<nb::gil_scoped_release>;
  nb::class_<Result>(module, "Result")
      .def("summary", [](const Result& result) { return to_python(result.summary); })
      .def("document", [](const Result& result) { return to_python(without_gil([&] { return result.document(); })); })
      .def("html",
           [](const Result& result) {
             return result.report.page ? to_python(without_gil([&] { return html_of(result.report.page()); }))
                                       : nb::none();
           })
      .def("arrays", arrays_of)
      .def("holds",
           [](const Result& result) -> std::string {
             if (result.detector) return "detector";
             return result.model ? "model" : "";
           })
      .def(
          "save_report",
          [](const Result& result, Path path) {
            if (!result.report.page) throw UsageError("this result has no report; print it, or read its entries");
            check_output(path);
            write_report(result.report, path);
          },
          Released())
      .def(
          "save_trained",
          [](const Result& result, Path path) {
            check_output(path);
            result.model ? save_model(*result.model, path) : save_detector(*result.detector, path);
          },
          Released());
}

// The package words each message for Python, and chooses its class.
void raise_failure(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& failure) {
    const nb::object made = nb::module_::import_("sidelight.errors")
                                .attr("from_library")(to_python(std::string(failure.what())),
                                                      dynamic_cast<const UsageError*>(&failure) != nullptr);
    PyErr_SetObject(made.type().ptr(), made.ptr());
  }
}

}  // namespace
}  // namespace sidelight::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace sidelight::python;
  module.attr("version") = std::string(sidelight::version);
  nb::register_exception_translator(raise_failure);
  bind_result(module);
  module.def("run", run, "arguments"_a, "description"_a, "arrays"_a, "trained"_a.none(), "progress"_a.none(),
             "outcomes"_a.none(), "on_event"_a.none());
  module.def("run_job", run_job);
  module.def("run_program", run_program);
}
