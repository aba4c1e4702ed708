#pragma once

#include "request.hpp"

// Each calls its workflow and shows the result.
namespace sidelight::cli {

void run_evaluate(const Request& request, const Runtime& runtime);
void run_profile(const Request& request, const Runtime& runtime);
void run_attack(const Request& request, const Runtime& runtime);
void run_guard_train(const Request& request, const Runtime& runtime);
void run_guard_test(const Request& request, const Runtime& runtime);
void run_adapt(const Request& request, const Runtime& runtime);
void run_explain(const Request& request, const Runtime& runtime);
void run_watch(const Request& request, const Runtime& runtime);
void run_queries(const Request& request, const Runtime& runtime);
void run_join(const Request& request, const Runtime& runtime);
void run_calibrate(const Request& request, const Runtime& runtime);
void run_capture(const Request& request, const Runtime& runtime);
void run_study(const Request& request, const Runtime& runtime);
void run_info(const Request& request, const Runtime& runtime);
void run_convert(const Request& request, const Runtime& runtime);
void run_align(const Request& request, const Runtime& runtime);
void run_snr(const Request& request, const Runtime& runtime);
void run_ttest(const Request& request, const Runtime& runtime);
void run_cpa(const Request& request, const Runtime& runtime);
void run_simulate_aes(const Request& request, const Runtime& runtime);
void run_simulate_accelerator(const Request& request, const Runtime& runtime);
void run_demo(const Request& request, const Runtime& runtime);

}  // namespace sidelight::cli
