#pragma once

#include "sidelight/core/checkpoint.hpp"
#include "sidelight/testbed/queries.hpp"
#include "sidelight/traces/formats/ets_layout.hpp"

namespace sidelight {

// The testbed's queries and their traces as an ETS file. docs/testbed.md lists the fields.
class QueryTable {
 public:
  QueryTable(Checkpoint& checkpoint, TableShape traces, nn::Shape image, const std::string& simulation,
             const Sampling& sampling);

  // Neighbouring rows, all of one victim. Each thread may fill a batch of its own.
  class Batch {
   public:
    Batch(const QueryTable& table, std::size_t first_row, const testbed::Victim& victim, std::uint32_t victim_index,
          bool for_test)
        : table_(table), first_row_(first_row), victim_(victim), victim_index_(victim_index), for_test_(for_test) {}

    // Writes the trace at once, and holds the fields.
    void add(const testbed::Query& query, std::uint8_t answer, std::span<const std::uint8_t> trace);
    void write_fields() const;

   private:
    const QueryTable& table_;
    std::size_t first_row_;
    const testbed::Victim& victim_;
    std::uint32_t victim_index_;
    bool for_test_;
    std::size_t rows_ = 0;
    std::map<std::string, std::vector<std::byte>> fields_;
  };

 private:
  EtsContents contents_;
  EtsLayout layout_;
};

}  // namespace sidelight
