// usage: calls-bench FOLDER
// Holds the folder's arrays in memory. For each name on standard input, times that call of the library once.

#include <chrono>
#include <iostream>

#include "sidelight/core/parallel.hpp"
#include "sidelight/traces/held_set.hpp"
#include "sidelight/workflow/attack.hpp"
#include "sidelight/workflow/classical/cpa.hpp"
#include "sidelight/workflow/classical/snr.hpp"
#include "sidelight/workflow/classical/ttest.hpp"
#include "sidelight/workflow/evaluate.hpp"
#include "sidelight/workflow/guard/test.hpp"
#include "sidelight/workflow/guard/train.hpp"
#include "sidelight/workflow/predict.hpp"
#include "sidelight/workflow/probabilities.hpp"
#include "sidelight/workflow/profile.hpp"

int main(int argc, char** argv) try {
  using namespace sidelight;
  const Runtime runtime{.threads = available_threads()};
  std::vector<HeldSet> kept;
  ReadOptions arrays;
  for (const auto& entry : std::filesystem::directory_iterator(std::vector<std::string>(argv, argv + argc).at(1))) {
    Rows rows = kept.emplace_back(hold(open_trace_file(entry, {}, runtime).traces, runtime)).traces.rows;
    if (rows.count == 1) std::swap(rows.count, rows.width);
    arrays.held[entry.path().stem()] = {{std::make_shared<ViewTable>(rows), entry.path().stem()}};
  }
  const auto input = [&](const char* traces, const char* texts) {
    TraceInput own{traces, arrays, std::vector<std::uint8_t>(aes::block_bytes, 0x2B)};
    own.reading.side_files["plaintext"] = texts;
    return own;
  };
  const TraceInput first = input("first", "first_texts");
  const TraceInput second = input("second", "second_texts");
  const ProfileOptions profiling{.leakage = Leakage::sbox_hw, .bytes = {2}};
  const Model model = profile(first, profiling, runtime);
  const LabelledInput queries{.file = "first", .labels = "first_labels", .reading = arrays};
  const LabelledInput others{.file = "second", .labels = "second_labels", .reading = arrays};
  const GuardTraining training{.enrolment = {.epochs = 3}};
  const guard::Detector detector = train_detector(queries, training, runtime);
  TraceInput texts_alone = second;
  texts_alone.file.clear();

  const std::map<std::string, std::function<void()>> calls{
      {"snr", [&] { signal_to_noise(second, {.aim = {Leakage::sbox_id}}, runtime); }},
      {"cpa", [&] { correlation_attack(second, {}, {}, runtime); }},
      {"ttest", [&] { welch_test(second, {.aim = {.targets = {"plaintext[0] & 1"}}}, {}, runtime); }},
      {"evaluate", [&] { evaluate(first, profiling, {}, runtime); }},
      {"Model.fit", [&] { profile(first, profiling, runtime); }},
      {"Model.predict_log_proba", [&] { predict_labels(model, {"second", arrays}, runtime); }},
      {"Model.attack", [&] { attack(model, second, {}, runtime); }},
      {"score", [&] { score_probabilities("outputs", {{.bytes = {{2}}}}, texts_alone, {}, runtime); }},
      {"Detector.fit", [&] { train_detector(queries, training, runtime); }},
      {"Detector.predict", [&] { judge_traces(detector, others, std::nullopt, runtime); }},
      {"Detector.test", [&] { test_detector(detector, others, std::nullopt, runtime); }}};
  for (std::string name; std::getline(std::cin, name);) {
    const auto start = std::chrono::steady_clock::now();
    calls.at(name)();
    std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() << '\n' << std::flush;
  }
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
