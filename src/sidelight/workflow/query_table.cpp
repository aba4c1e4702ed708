#include "sidelight/workflow/query_table.hpp"

namespace sidelight {
namespace {

EtsContents contents_of(TableShape traces, nn::Shape image, const std::string& simulation, const Sampling& sampling) {
  const auto column = [&](NumberType type) { return TableShape{traces.rows, 1, type}; };
  return {traces,
          {{"source", column(NumberType::uint32)},
           {"worked", column(NumberType::uint8)},
           {"image", {traces.rows, image.size()}},
           {"answer", column(NumberType::uint8)},
           {"victim", column(NumberType::uint32)},
           {"victim_accuracy", column(NumberType::float32)}},
          simulation,
          {{"label", 12}, {"method", 24}, {"split", 8}, {"victim_network", 256}},
          sampling};
}

}  // namespace

QueryTable::QueryTable(Checkpoint& checkpoint, TableShape traces, nn::Shape image, const std::string& simulation,
                       const Sampling& sampling)
    : contents_(contents_of(traces, image, simulation, sampling)),
      layout_(checkpoint.output(), contents_, !checkpoint.inherited().empty()) {}

void QueryTable::Batch::add(const testbed::Query& query, std::uint8_t answer, std::span<const std::uint8_t> trace) {
  table_.layout_.write("traces", first_row_ + rows_++, rows_of(trace, trace.size()));
  const auto put = [&](const std::string& name, std::span<const std::byte> bytes) {
    fields_[name].insert(fields_[name].end(), bytes.begin(), bytes.end());
  };
  const auto number = [&](const std::string& name, auto value) { put(name, std::as_bytes(std::span(&value, 1))); };
  const auto text = [&](const std::string& name, std::string value) {
    value.resize(table_.contents_.text_fields.at(name));
    put(name, std::as_bytes(std::span(value)));
  };

  text("label", guard::threat_names.of(query.method->threat));
  text("method", std::string(query.method->name));
  text("split", guard::split_names.of(query.split(for_test_)));
  number("source", query.source);
  number("worked", query.worked);
  put("image", std::as_bytes(std::span(query.pixels)));
  number("answer", answer);
  number("victim", victim_index_);
  number("victim_accuracy", static_cast<float>(victim_.accuracy));
  text("victim_network", victim_.description());
}

void QueryTable::Batch::write_fields() const {
  for (const auto& [name, shape] : table_.contents_.tables()) {
    if (name != "traces")
      table_.layout_.write(name, first_row_, {fields_.at(name).data(), shape.type, rows_, shape.width});
  }
}

}  // namespace sidelight
