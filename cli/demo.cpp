#include "commands.hpp"
#include "sidelight/model/detector_file.hpp"
#include "sidelight/report/documents.hpp"
#include "sidelight/report/evaluation_report.hpp"
#include "sidelight/report/explanation_report.hpp"
#include "sidelight/report/guard_report.hpp"
#include "sidelight/workflow/outputs.hpp"
#include "summaries.hpp"
#include "terminal.hpp"

namespace sidelight::cli {
namespace {

namespace fs = std::filesystem;

fs::path checked(const fs::path& output) {
  check_output(output);
  return output;
}

Json demonstrate_evaluation(const Request& request, const fs::path& folder, const Runtime& runtime) {
  const TraceInput input{checked(folder / "simulated-aes.ets")};
  const fs::path report = checked(folder / "simulated-aes.report.html");
  simulate_aes(request.simulation, input.file, runtime);
  const Evaluation evaluation = evaluate(input, request.profiling, request.scoring, runtime);
  write_report(report_of(evaluation, request.run), report);
  if (!request.json) print_result("1. Evaluating an AES device\n\n" + summary_of(evaluation, report));
  Json document = document_of(evaluation, request.run);
  document["report"] = report.string();
  return document;
}

Json demonstrate_guarding(const Request& request, const fs::path& folder, const Runtime& runtime) {
  const LabelledInput input{checked(folder / "simulated-accelerator.ets")};
  const fs::path model = checked(folder / "simulated-accelerator.detector.h5");
  const fs::path report = checked(folder / "simulated-accelerator.report.html");
  const fs::path explained = checked(folder / "simulated-accelerator.explained.html");
  AcceleratorSimulation simulation = request.testbed;
  simulation.victim.network = nn::parse_network("conv2d(10,3) relu maxpool2d(2)");
  simulation.queries.count = 4500;
  simulate_accelerator(simulation, input.file, runtime);
  const guard::Detector detector = train_detector(input, request.guarding, runtime);
  save_detector(detector, model);
  const GuardTest test = test_detector(detector, input, std::nullopt, runtime);
  write_report(report_of(test, detector, request.run), report);
  write_report(report_of(explain(detector, input, runtime), request.run), explained);
  if (!request.json) {
    print_result("\n2. Guarding a neural accelerator\n\n" + summary_of(test, report) +
                 "Where it looks: " + printable(explained.string()) + "\n");
  }
  Json document = document_of(test, detector, request.run);
  document["report"] = report.string();
  return document;
}

}  // namespace

Result run_demo(const Request& request, const Runtime& runtime) {
  const fs::path folder = request.out.empty() ? "sidelight-demo" : request.out;
  make_folder(folder);
  Json document = demonstrate_evaluation(request, folder, runtime);
  document["guard"] = demonstrate_guarding(request, folder, runtime);
  return Result::of(
      "\nFor your own traces: sidelight evaluate TRACES --key HEX, or sidelight guard train TRACES --out MODEL\n",
      document);
}

}  // namespace sidelight::cli
