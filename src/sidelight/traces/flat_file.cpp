#include "sidelight/traces/flat_file.hpp"

#include <ranges>

#include "sidelight/traces/set_joiner.hpp"

namespace sidelight {
namespace {

constexpr const char* lone_text_field = "text_unnamed";
constexpr std::array<const char*, 2> one_group_prefixes{"profiling_only_", "attack_only_"};

// With zeros before and after its own rows.
TablePointer placed_at(const TablePointer& table, std::size_t start, std::size_t rows) {
  const TableShape& own = table->shape();
  return computed_table({rows, own.width, own.type}, table->is_packed(),
                        [=](std::size_t first, std::size_t count, std::span<std::byte> into) {
                          std::ranges::fill(into, std::byte{});
                          const std::size_t from = std::max(first, start);
                          const std::size_t to = std::min(first + count, start + own.rows);
                          if (from >= to) return;
                          table->read(from - start, to - from,
                                      into.subspan((from - first) * own.row_bytes(), (to - from) * own.row_bytes()));
                        });
}

void add_fields_of_one_group(TraceSet& all, const TraceSet& group, std::size_t start, const std::string& prefix) {
  for (const auto& [name, field] : group.fields()) {
    if (!all.fields().contains(name))
      all.add_field(prefix + name, {placed_at(row_for_each(field, group.size()), start, all.size()), field.file});
  }
  for (const auto& [name, field] : group.text_fields()) {
    if (!field.read_text || all.text_fields().contains(name) || group.fields().contains(name)) continue;
    std::vector<std::string> values = field.read_text();
    if (values.size() != group.size()) continue;
    values.insert(values.begin(), start, {});
    values.resize(all.size());
    all.add_field(prefix + name, text_field(field.file, std::move(values)));
  }
}

bool is_of_one_group(const std::string& name) {
  return std::ranges::any_of(one_group_prefixes, [&](const char* prefix) { return name.starts_with(prefix); });
}

void keep_own_fields(TraceSet& group, std::string_view own_prefix) {
  for (const std::map<std::string, Field>& fields : {group.fields(), group.text_fields()}) {
    for (const auto& [name, field] : fields) {
      if (is_of_one_group(name)) group.remove_field(name);
      if (name.starts_with(own_prefix)) group.add_field(name.substr(own_prefix.size()), field);
    }
  }
}

}  // namespace

TraceSet flattened(const TraceFile& file) {
  TraceSet all = file.all_traces();
  if (file.attack_traces) {
    add_fields_of_one_group(all, file.traces, 0, one_group_prefixes[0]);
    add_fields_of_one_group(all, *file.attack_traces, file.traces.size(), one_group_prefixes[1]);
  }
  if (const auto text = all.fields().find("plaintext"); text != all.fields().end() && text->second.either_text) {
    const auto ones = [](std::size_t, std::size_t, std::span<std::byte> into) {
      std::ranges::fill(into, std::byte{1});
    };
    all.add_field(lone_text_field, {computed_table({all.size(), 1}, false, ones), all.file()});
  }
  return all;
}

void restore_lone_text(TraceSet& traces) {
  if (!traces.fields().contains(lone_text_field) || !traces.fields().contains("plaintext")) return;
  Field text = traces.fields().at("plaintext");
  text.either_text = true;
  traces.add_field("plaintext", std::move(text));
  traces.remove_field(lone_text_field);
}

bool has_fields_of_one_group(const TraceSet& traces) {
  return std::ranges::any_of(std::views::keys(traces.fields()), is_of_one_group);
}

void restore_groups(TraceFile& file) {
  const ByteRows groups = file.traces.read_bytes(attack_group_field);
  if (file.attack_traces || groups.width != 1 || !std::ranges::is_sorted(groups.bytes)) return;
  // A slice may lie within one group.
  if (!groups.varies()) return keep_own_fields(file.traces, one_group_prefixes[groups.bytes.front() == 0 ? 0 : 1]);
  const std::size_t profiling = std::ranges::count(groups.bytes, groups.bytes.front());
  file.traces.remove_field(attack_group_field);
  file.attack_traces = rows_as_set(file.traces, profiling, file.traces.size() - profiling);
  file.traces = rows_as_set(file.traces, 0, profiling);
  keep_own_fields(file.traces, one_group_prefixes[0]);
  keep_own_fields(*file.attack_traces, one_group_prefixes[1]);
}

}  // namespace sidelight
