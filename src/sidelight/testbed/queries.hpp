#pragma once

#include "sidelight/testbed/methods.hpp"
#include "sidelight/testbed/substitute.hpp"

namespace sidelight::testbed {

// The methods of one round of queries: 18 benign, of which half may be disturbed, and 9 of each threat. A round for
// testing also has 3 of each held-out method.
std::vector<const Method*> make_round(const Gallery& gallery, bool disturbed, bool for_test);
inline constexpr std::size_t round_queries = 45;

struct Query {
  const Method* method;
  // The image that it was made from, numbered across the whole gallery.
  std::uint32_t source;
  Pixels pixels{};
  // Whether the int8 victim did as the attacker wished.
  bool worked = false;

  guard::Split split(bool for_test) const {
    if (method->held_out) return guard::Split::held_out;
    return for_test ? guard::Split::test : guard::Split::training;
  }
};

// Everyone who sends queries to one victim. Any number of threads may use one.
class Senders {
 public:
  // The gallery and the victim must outlive this.
  Senders(const Gallery& gallery, const Victim& victim, std::uint64_t seed, const Runtime& runtime);

  // The queries of some rounds, in random order. Rounds count from zero for training and again for tests, and use each
  // source image once before any is used again.
  std::vector<Query> send(std::span<const Method* const> round, std::size_t first_round, std::size_t rounds,
                          bool for_test, const Runtime& runtime) const;

  // A query for each turn. The same turn gives the same source image.
  std::vector<Query> make(const Method& method, std::span<const std::size_t> turns, bool for_test,
                          Random& random) const;

 private:
  Pixels craft(const Method& method, const Images& sources, Random& random) const;
  bool worked(const Method& method, Image query, Image source, std::uint8_t label) const;

  const Gallery& gallery_;
  const Victim& victim_;
  std::uint64_t seed_;
  Thief thief_;
};

}  // namespace sidelight::testbed
