#pragma once

#include "request.hpp"

// Each calls its workflow, and writes what was asked for.
namespace sidelight::cli {

Result run_evaluate(const Request& request, const Runtime& runtime);
Result run_profile(const Request& request, const Runtime& runtime);
Result run_attack(const Request& request, const Runtime& runtime);
Result run_show(const Request& request, const Runtime& runtime);
Result run_predict(const Request& request, const Runtime& runtime);
Result run_import(const Request& request, const Runtime& runtime);
Result run_export(const Request& request, const Runtime& runtime);
Result run_guard_train(const Request& request, const Runtime& runtime);
Result run_guard_test(const Request& request, const Runtime& runtime);
Result run_adapt(const Request& request, const Runtime& runtime);
Result run_explain(const Request& request, const Runtime& runtime);
Result run_watch(const Request& request, const Runtime& runtime);
Result run_queries(const Request& request, const Runtime& runtime);
Result run_join(const Request& request, const Runtime& runtime);
Result run_calibrate(const Request& request, const Runtime& runtime);
Result run_capture(const Request& request, const Runtime& runtime);
Result run_study(const Request& request, const Runtime& runtime);
Result run_info(const Request& request, const Runtime& runtime);
Result run_convert(const Request& request, const Runtime& runtime);
Result run_align(const Request& request, const Runtime& runtime);
Result run_snr(const Request& request, const Runtime& runtime);
Result run_ttest(const Request& request, const Runtime& runtime);
Result run_cpa(const Request& request, const Runtime& runtime);
Result run_simulate_aes(const Request& request, const Runtime& runtime);
Result run_simulate_accelerator(const Request& request, const Runtime& runtime);
Result run_demo(const Request& request, const Runtime& runtime);

}  // namespace sidelight::cli
