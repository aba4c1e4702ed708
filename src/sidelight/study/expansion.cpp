#include "sidelight/study/expansion.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "sidelight/core/hash.hpp"
#include "sidelight/core/random.hpp"
#include "sidelight/core/text.hpp"

namespace sidelight::study {
namespace {

bool is_repeat(const std::string& name) { return name == "seed" || name == "byte" || name == "fold"; }

// Each draw depends only on its key and its trial, so a search that is edited or extended keeps its other draws.
Json draw(const std::string& name, const Axis& axis, std::size_t trial) {
  Random random(hash_of(name), Stream::search, trial);
  if (!axis.range) return axis.values[random.below(axis.values.size())];
  const Range& range = *axis.range;
  const double top = range.whole ? range.high + 1 : range.high;
  const double value =
      range.logarithmic ? range.low * std::pow(top / range.low, random.uniform()) : random.uniform(range.low, top);
  if (range.whole) return static_cast<std::size_t>(value);
  // Three digits are easier to read, and to type into a command.
  return std::clamp(std::stod(fmt::format("{:.3g}", value)), range.low, range.high);
}

class Expander {
 public:
  Expander(const StudyFile& study, const Experiment& experiment) : study_(study), experiment_(experiment) {}

  void add(const Named& data, const Named& method, std::vector<Variant>& variants) {
    Axes axes = experiment_.axes;
    for (const Axes* lower : {&method.axes, &data.axes, &study_.common}) axes.insert(lower->begin(), lower->end());
    Json fixed = Json::object();
    std::vector<Json> choices(experiment_.trials.value_or(1), Json::object());
    std::vector<Json> repeats{Json::object()};
    for (const auto& [name, axis] : axes) {
      if (!axis.varies()) {
        fixed[name] = axis.values.front();
      } else if (is_repeat(name)) {
        repeats = crossed(repeats, name, axis);
      } else if (!experiment_.trials || name == "likelihood") {
        choices = crossed(choices, name, axis);
      } else {
        const std::size_t each = choices.size() / *experiment_.trials;
        for (std::size_t i = 0; i < choices.size(); ++i) choices[i][name] = draw(name, axis, i / each);
      }
    }
    check_size(jobs_ += choices.size() * repeats.size());
    std::set<Json> seen;
    for (const Json& choice : choices) {
      if (!seen.insert(choice).second) continue;
      Variant& variant = variants.emplace_back(data.name, method.name, choice, repeats);
      for (Json& settings : variant.repeats) {
        settings.update(choice);
        settings.update(fixed);
      }
      check_job(variant.repeats.front());
    }
  }

 private:
  [[noreturn]] void fail(std::size_t line, std::string_view message) const {
    throw Error(study_.path.string(), fmt::format("line {}: {}", line, message));
  }

  void check_size(std::size_t jobs) const {
    if (jobs > max_jobs)
      fail(experiment_.line,
           fmt::format("this makes more than {} jobs; shorten its lists, or set trials", with_commas(max_jobs)));
  }

  void check_job(const Json& settings) const {
    try {
      study_.subject.check_job(settings);
    } catch (const UsageError& failure) {
      fail(experiment_.line, failure.what());
    }
  }

  std::vector<Json> crossed(const std::vector<Json>& points, const std::string& name, const Axis& axis) const {
    if (axis.range) {
      fail(axis.line, is_repeat(name) ? name + " cannot be a range; list its values"
                                      : "a range is for a random search; add trials = N, or list the values");
    }
    check_size(points.size() * axis.values.size());
    std::vector<Json> all;
    for (const Json& point : points) {
      for (const Json& value : axis.values) all.emplace_back(point)[name] = value;
    }
    return all;
  }

  const StudyFile& study_;
  const Experiment& experiment_;
  std::size_t jobs_ = 0;
};

}  // namespace

std::vector<Variant> expand(const StudyFile& study, const Experiment& experiment) {
  Expander expander(study, experiment);
  std::vector<Variant> variants;
  for (const Named& data : experiment.data) {
    for (const Named& method : experiment.methods) expander.add(data, method, variants);
  }
  return variants;
}

}  // namespace sidelight::study
