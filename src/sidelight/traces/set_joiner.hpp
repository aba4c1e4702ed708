#pragma once

#include "sidelight/traces/derived_tables.hpp"
#include "sidelight/traces/trace_set.hpp"

namespace sidelight {

// Sets whole files' traces one after another. It keeps the fields that all of them have, and any of plain text.
class SetJoiner {
 public:
  explicit SetJoiner(const std::string& name) : name_(name), traces_(name) {}

  void add(const TraceSet& set);
  TraceSet finish();

  // The fields that only some have, each with a file that lacks it.
  const std::map<std::string, std::string>& dropped() const { return dropped_; }

 private:
  struct Column {
    TableJoiner joiner;
    std::size_t width;
    bool either_text;
  };

  void add_texts(const TraceSet& set);

  std::string name_;
  std::size_t count_ = 0;
  std::string first_file_;
  std::size_t samples_ = 0;
  TableJoiner traces_;
  std::map<std::string, std::string> dropped_;
  std::map<std::string, Column> fields_;
  std::map<std::string, std::vector<std::string>> texts_;
};

// With a field that is 0 for the traces of the first, and 1 for those of the second.
TraceSet joined_groups(const TraceSet& first, const TraceSet& second, const std::string& field);

// Some of a whole file's traces, as if they were a file of their own.
TraceSet rows_as_set(const TraceSet& set, std::size_t first, std::size_t count);

// A field with a row for each of so many traces, even if it has one row for them all.
TablePointer row_for_each(const Field& field, std::size_t traces);

}  // namespace sidelight
