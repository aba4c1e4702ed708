#include "sidelight/study/study_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <toml++/toml.h>
#include <algorithm>
#include <array>

#include "sidelight/core/spelling.hpp"
#include "sidelight/core/text_file.hpp"
#include "sidelight/study/guard/job.hpp"
#include "sidelight/study/job.hpp"

namespace sidelight::study {
namespace {

using Words = std::vector<std::string_view>;
using Entries = std::vector<std::pair<std::string, const toml::node*>>;

class Reader {
 public:
  explicit Reader(const std::filesystem::path& path) : path_(path) {}

  StudyFile read() {
    const toml::table root = parse();
    if (const toml::node* format = root.get("format");
        format != nullptr && format->value_or(0) != study_format_version) {
      fail(*format, fmt::format("this release reads studies of format {}; update Sidelight", study_format_version));
    }
    const toml::node* about = root.get("subject");
    if (about != nullptr) check_word(*about, "subject", text_of(*about), {"aes", "guard"});
    const bool guards = about != nullptr && text_of(*about) == "guard";
    subject_ = guards ? guard_subject() : aes_subject();
    StudyFile study{path_, path_.stem().string(), guards, subject_};
    const Entries own = take_settings(
        root, {"format", "subject", "title", "data", "method", "experiment", "trials", "plots"}, study.common);
    Experiment blank{.data = named_tables(root.get("data")),
                     .methods = named_tables(root.get("method")),
                     .plots = {std::string(subject_.plots.front())}};
    for (const auto& [name, node] : own) {
      if (name == "title") study.title = text_of(*node);
      if (name == "trials" || name == "plots") take(name, *node, blank);
    }
    const toml::node* experiments = root.get("experiment");
    if (experiments == nullptr) {
      study.experiments.push_back(blank);
      return study;
    }
    if (!experiments->is_array_of_tables())
      fail(*experiments, "an experiment is one of a list; head it [[experiment]]");
    for (const toml::node& table : *experiments->as_array()) {
      Experiment& experiment = study.experiments.emplace_back(blank);
      experiment.line = table.source().begin.line;
      experiment.title = fmt::format("Experiment {}", study.experiments.size());
      for (const auto& [name, node] :
           take_settings(*table.as_table(), {"title", "data", "method", "trials", "plots", "note", "published"},
                         experiment.axes)) {
        take(name, *node, experiment);
      }
    }
    return study;
  }

 private:
  [[noreturn]] void fail(const toml::node& node, std::string_view message) const {
    throw Error(path_.string(), fmt::format("line {}: {}", node.source().begin.line, message));
  }

  toml::table parse() const {
    try {
      return toml::parse(read_text(path_));
    } catch (const toml::parse_error& failure) {
      throw Error(path_.string(),
                  fmt::format("line {}: {}; correct the TOML", failure.source().begin.line, failure.description()));
    }
  }

  void check_word(const toml::node& node, std::string_view kind, std::string_view word, const Words& known) const {
    if (std::ranges::count(known, word) > 0) return;
    const std::string_view meant = closest_word(word, known);
    fail(node, meant.empty() ? fmt::format("unknown {} '{}'; choose from {}", kind, word, fmt::join(known, ", "))
                             : fmt::format("unknown {} '{}'; did you mean '{}'?", kind, word, meant));
  }

  // TOML's tables have no order, but a reader expects the file's.
  static Entries in_order(const toml::table& table) {
    Entries entries;
    for (const auto& [key, node] : table) entries.emplace_back(key.str(), &node);
    std::ranges::sort(entries, {}, [](const auto& entry) { return entry.second->source().begin; });
    return entries;
  }

  static std::vector<const toml::node*> items_of(const toml::node& node) {
    if (!node.is_array()) return {&node};
    std::vector<const toml::node*> items;
    for (const toml::node& item : *node.as_array()) items.push_back(&item);
    return items;
  }

  std::string text_of(const toml::node& node) const {
    if (!node.is_string()) fail(node, "text is expected here; put it in quotes");
    return node.as_string()->get();
  }

  // Returns the entries that are named in `others`.
  Entries take_settings(const toml::table& table, const Words& others, Axes& axes) const {
    Words known = subject_.settings;
    known.insert(known.end(), others.begin(), others.end());
    Entries rest;
    for (auto [name, node] : in_order(table)) {
      std::ranges::replace(name, '_', '-');
      check_word(*node, "key", name, known);
      if (std::ranges::count(others, name) > 0) {
        rest.emplace_back(name, node);
      } else if (!axes.emplace(name, axis_of(name, *node)).second) {
        fail(*node, name + " is given twice; keep one");
      }
    }
    return rest;
  }

  Json value_of(const std::string& name, const toml::node& node) const {
    if (!node.is_string() && !node.is_number() && !node.is_boolean())
      fail(node, name + " cannot be that; give text, a number, true or false");
    const Json value = node.visit([](const auto& own) {
      if constexpr (toml::is_string<decltype(own)> || toml::is_number<decltype(own)> ||
                    toml::is_boolean<decltype(own)>) {
        return Json(own.get());
      } else {
        return Json();
      }
    });
    try {
      subject_.check_values({{name, value}});
    } catch (const UsageError& failure) {
      fail(node, failure.what());
    }
    return value;
  }

  Axis axis_of(const std::string& name, const toml::node& node) const {
    Axis axis{.line = node.source().begin.line};
    if (node.is_table()) {
      axis.range = range_of(name, *node.as_table());
    } else if (name == "byte" && node.value_or(std::string()) == "all") {
      for (std::size_t byte = 0; byte < aes::block_bytes; ++byte) axis.values.emplace_back(byte);
    } else {
      for (const toml::node* item : items_of(node)) {
        const Json value = value_of(name, *item);
        if (std::ranges::count(axis.values, value) == 0) axis.values.push_back(value);
      }
      if (axis.values.empty()) fail(node, name + " is an empty list; give it a value");
    }
    return axis;
  }

  Range range_of(const std::string& name, const toml::table& table) const {
    for (const auto& [key, node] : table) check_word(node, "key", key.str(), {"low", "high", "log"});
    constexpr std::string_view form =
        "a range is { low = 1, high = 9 } or { low = 1e-4, high = 1e-2, log = true }; write it so";
    const auto low = table["low"];
    const auto high = table["high"];
    if (!low.is_number() || !high.is_number() || (table.contains("log") && !table["log"].is_boolean()))
      fail(table, form);
    Range range{value_of(name, *low.node()), value_of(name, *high.node()), table["log"].value_or(false), false};
    if (range.low >= range.high || (range.logarithmic && range.low <= 0)) fail(table, form);
    try {
      subject_.check_values({{name, range.low + std::min(0.5, (range.high - range.low) / 2)}});
    } catch (const UsageError&) {
      range.whole = true;
    }
    return range;
  }

  std::vector<Named> named_tables(const toml::node* tables) const {
    if (tables == nullptr) return {{}};
    constexpr std::string_view form = "data and methods are named tables; head each as [data.NAME] or [method.NAME]";
    if (!tables->is_table() || tables->as_table()->empty()) fail(*tables, form);
    std::vector<Named> all;
    for (const auto& [name, node] : in_order(*tables->as_table())) {
      if (!node->is_table()) fail(*node, form);
      take_settings(*node->as_table(), {}, all.emplace_back(name).axes);
    }
    return all;
  }

  std::vector<Named> chosen(std::string_view kind, const toml::node& names, const std::vector<Named>& all) const {
    if (all.front().name.empty())
      fail(names, fmt::format("there is no [{0}.NAME] to choose from; add one, or remove {0}", kind));
    Words known(all.size());
    std::ranges::transform(all, known.begin(), &Named::name);
    std::vector<Named> some;
    for (const toml::node* item : items_of(names)) {
      check_word(*item, kind, text_of(*item), known);
      some.push_back(*std::ranges::find(all, text_of(*item), &Named::name));
    }
    if (some.empty()) fail(names, fmt::format("{} is an empty list; name one", kind));
    return some;
  }

  void take(const std::string& name, const toml::node& node, Experiment& experiment) const {
    if (name == "title") experiment.title = text_of(node);
    if (name == "note") experiment.note = text_of(node);
    for (const toml::node* row : name == "published" ? items_of(node) : std::vector<const toml::node*>()) {
      experiment.published.emplace_back();
      for (const toml::node* cell : items_of(*row)) experiment.published.back().push_back(text_of(*cell));
    }
    if (name == "data") experiment.data = chosen(name, node, experiment.data);
    if (name == "method") experiment.methods = chosen(name, node, experiment.methods);
    if (name == "trials") {
      experiment.trials = node.is_integer() ? node.value_or(std::size_t{0}) : 0;
      if (experiment.trials == 0 || experiment.trials > max_jobs)
        fail(node, fmt::format("trials cannot be that; give a whole number from 1 to {}", max_jobs));
    }
    if (name != "plots") return;
    experiment.plots.clear();
    for (const toml::node* item : items_of(node)) {
      check_word(*item, "plot", experiment.plots.emplace_back(text_of(*item)), subject_.plots);
    }
  }

  const std::filesystem::path& path_;
  Subject subject_{};
};

}  // namespace

StudyFile read_study(const std::filesystem::path& path) { return Reader(path).read(); }

}  // namespace sidelight::study
