#include "sidelight/traces/set_joiner.hpp"

#include <fmt/format.h>

#include "sidelight/core/error.hpp"
#include "sidelight/core/text.hpp"

namespace sidelight {

TablePointer row_for_each(const Field& field, std::size_t traces) {
  const TableShape& shape = field.table->shape();
  if (shape.rows == traces) return field.table;
  return computed_table(
      {traces, shape.width, shape.type}, false,
      [row = read_rows(*field.table, 0, 1)](std::size_t, std::size_t count, std::span<std::byte> into) {
        for (std::size_t i = 0; i < count; ++i) std::ranges::copy(row, &into[i * row.size()]);
      });
}

void SetJoiner::add(const TraceSet& set) {
  if (samples_ == 0) {
    samples_ = set.samples();
    first_file_ = set.file();
    for (const auto& [name, field] : set.fields())
      fields_.emplace(name, Column{TableJoiner(name_), field.table->shape().width, field.either_text});
  }
  if (set.samples() != samples_) {
    throw Error(set.file(), fmt::format("has {}, and {} has {}; crop or pad all to one length with --samples N",
                                        counted(set.samples(), "sample"), first_file_, with_commas(samples_)));
  }
  traces_.add(set.table());
  std::erase_if(fields_, [&](const auto& entry) {
    const auto own = set.fields().find(entry.first);
    const bool lacks = own == set.fields().end() || own->second.table->shape().width != entry.second.width;
    if (lacks) dropped_.emplace(entry.first, set.file());
    return lacks;
  });
  for (const auto& [name, field] : set.fields()) {
    if (!fields_.contains(name)) dropped_.emplace(name, first_file_);
  }
  for (auto& [name, column] : fields_) column.joiner.add(row_for_each(set.fields().at(name), set.size()));
  add_texts(set);
  count_ += set.size();
}

// A blank says that a field does not apply, which cannot be so of the cipher's.
void SetJoiner::add_texts(const TraceSet& set) {
  for (const auto& [name, field] : set.text_fields()) {
    if (!field.read_text || texts_.contains(name) || dropped_.contains(name)) continue;
    if (count_ > 0 && is_cipher_field(name) && !fields_.contains(name)) dropped_.emplace(name, first_file_);
    if (count_ == 0 || !(is_cipher_field(name) || fields_.contains(name))) texts_[name].resize(count_);
  }
  for (auto entry = texts_.begin(); entry != texts_.end();) {
    const std::string& name = entry->first;
    const auto own = set.text_fields().find(name);
    std::vector<std::string> values;
    if (own != set.text_fields().end() && own->second.read_text) values = own->second.read_text();
    if (own == set.text_fields().end() && !set.fields().contains(name) && !is_cipher_field(name))
      values.resize(set.size());
    if (values.size() != set.size() && !fields_.contains(name)) dropped_.emplace(name, set.file());
    entry->second.insert(entry->second.end(), values.begin(), values.end());
    entry = values.size() == set.size() ? std::next(entry) : texts_.erase(entry);
  }
}

TraceSet SetJoiner::finish() {
  TraceSet set(name_, traces_.finish());
  for (auto& [name, column] : fields_) set.add_field(name, {column.joiner.finish(), name_, column.either_text});
  for (auto& [name, values] : texts_) set.add_field(name, text_field(name_, std::move(values)));
  return set;
}

TraceSet joined_groups(const TraceSet& first, const TraceSet& second, const std::string& field) {
  SetJoiner joiner(first.file());
  joiner.add(first);
  joiner.add(second);
  TraceSet set = joiner.finish();
  const auto groups = [size = first.size()](std::size_t at, std::size_t count, std::span<std::byte> into) {
    for (std::size_t i = 0; i < count; ++i) into[i] = static_cast<std::byte>(at + i >= size);
  };
  set.add_field(field, {computed_table({set.size(), 1}, false, groups), set.file()});
  return set;
}

TraceSet rows_as_set(const TraceSet& set, std::size_t first, std::size_t count) {
  TraceSet part(set.file(), rows_from(set.table(), first, count));
  for (const auto& [name, field] : set.fields())
    part.add_field(name, {rows_from(row_for_each(field, set.size()), first, count), field.file, field.either_text});
  for (const auto& [name, field] : set.text_fields()) {
    if (!field.read_text) continue;
    const std::vector<std::string> values = field.read_text();
    if (values.size() == set.size())
      part.add_field(name, text_field(field.file, {values.begin() + first, values.begin() + first + count}));
  }
  return part;
}

}  // namespace sidelight
