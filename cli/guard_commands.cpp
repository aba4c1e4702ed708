#include "commands.hpp"
#include "delivery.hpp"
#include "sidelight/report/explanation_report.hpp"
#include "sidelight/report/guard_report.hpp"
#include "sidelight/workflow/guard/adapt.hpp"
#include "sidelight/workflow/outputs.hpp"

namespace sidelight::cli {

Result run_guard_train(const Request& request, const Runtime& runtime) {
  check_kept_output(request, request.out);
  return delivered(request, train_detector(request.labelled, request.guarding, runtime));
}

Result run_adapt(const Request& request, const Runtime& runtime) {
  check_kept_output(request, request.out);
  const Adapting options{request.guarding.false_alarm_rate, request.guarding.enrolment.seed};
  return delivered(request, adapt_detector(*detector_of(request), request.labelled, options, runtime));
}

Result run_guard_test(const Request& request, const Runtime& runtime) {
  const std::shared_ptr<const guard::Detector> detector = detector_of(request);
  const std::filesystem::path report = checked_report_path(request, request.labelled.file, "report");
  const auto test = shared(test_detector(*detector, request.labelled, request.guarding.false_alarm_rate, runtime));
  return reported(request, report, test, summary_of(*test, report),
                  [detector](const GuardTest& own, const RunRecord& run) { return report_of(own, *detector, run); });
}

Result run_explain(const Request& request, const Runtime& runtime) {
  const std::filesystem::path report = checked_report_path(request, request.labelled.file, "explained");
  const auto by = [&](const auto& model) {
    return reported(request, report, shared(explain(model, request.labelled, runtime)));
  };
  if (request.held_model) return by(*request.held_model);
  return request.held_detector ? by(*request.held_detector) : by(request.model);
}

Result run_simulate_accelerator(const Request& request, const Runtime& runtime) {
  check_output(request.out, request.testbed.inputs());
  simulate_accelerator(request.testbed, request.out, runtime);
  return shown_file(request.out);
}

}  // namespace sidelight::cli
