#pragma once

#include "sidelight/testbed/queries.hpp"

namespace sidelight::testbed {

struct QueryMix {
  // For each victim, rounded up to whole rounds. Held-out methods come on top.
  std::size_t count = 9000;
  double test_share = 0.2;
  bool disturbed = true;
};

// The queries with which one victim is profiled, in parts that can be made apart from each other.
class QueryPlan {
 public:
  QueryPlan(const Gallery& gallery, const QueryMix& mix);

  struct Part {
    bool for_test;
    std::size_t first_round;
    std::size_t rounds;
    std::size_t first_row;
  };

  const std::vector<Part>& parts() const { return parts_; }
  std::size_t rows() const { return rows_; }

  std::vector<Query> send(const Part& part, const Senders& senders, const Runtime& runtime) const {
    return senders.send(round(part.for_test), part.first_round, part.rounds, part.for_test, runtime);
  }

 private:
  const std::vector<const Method*>& round(bool for_test) const { return rounds_.at(for_test ? 1 : 0); }
  void add_parts(bool for_test, std::size_t rounds);

  std::array<std::vector<const Method*>, 2> rounds_;
  std::vector<Part> parts_;
  std::size_t rows_ = 0;
};

}  // namespace sidelight::testbed
