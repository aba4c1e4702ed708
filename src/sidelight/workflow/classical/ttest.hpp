#pragma once

#include "sidelight/leakage/statistics/ttest.hpp"
#include "sidelight/workflow/classical/examined_set.hpp"

namespace sidelight {

struct TTestOptions {
  std::size_t orders = max_test_order;
  // The chance that noise alone passes the threshold anywhere, at any order.
  double false_alarms = 0.01;
};

struct TTestResult {
  SetRecord set;
  std::array<std::string, 2> groups;
  double false_alarms;
  TTest test;

  bool leaks() const {
    return std::ranges::any_of(test.orders, [](const TTest::Order& order) { return order.beyond > 0; });
  }
};

// The groups are the two files; or the values of a target or of labels from a side file; or the traces with and without
// a fixed text or key; or those of a stored label.
TTestResult welch_test(const TraceInput& input, const TestOptions& options, const TTestOptions& own,
                       const Runtime& runtime);

}  // namespace sidelight
