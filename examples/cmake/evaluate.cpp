// usage: evaluate TRACES REPORT

#include <iostream>
#include <sidelight/core/parallel.hpp>
#include <sidelight/report/evaluation_report.hpp>
#include <sidelight/workflow/evaluate.hpp>

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  try {
    const sidelight::Runtime runtime{.threads = sidelight::available_threads()};
    const sidelight::Evaluation result = sidelight::evaluate(sidelight::TraceInput{argv[1]}, {}, {}, runtime);
    sidelight::write_report(sidelight::report_of(result, {"evaluate", runtime.threads, runtime.memory}), argv[2]);
    std::cout << result.sentence << "\nBest guess: " << result.guess.key.value_or("none") << '\n';
  } catch (const std::exception& failure) {
    std::cerr << failure.what() << '\n';
    return 1;
  }
}
