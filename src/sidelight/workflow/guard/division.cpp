#include "sidelight/workflow/guard/division.hpp"

#include <boost/pending/disjoint_sets.hpp>
#include <cmath>
#include <unordered_map>

#include "sidelight/core/random.hpp"

namespace sidelight {
namespace {

using Family = std::vector<std::uint32_t>;

std::vector<Family> families_of(const LabelledTraces& data, std::span<const Glance> glances) {
  boost::disjoint_sets_with_storage<> kin(glances.size());
  std::unordered_map<std::uint64_t, std::size_t> first_copy;
  std::unordered_map<std::uint32_t, std::size_t> first_of_source;
  for (std::size_t i = 0; i < glances.size(); ++i) {
    if (glances[i].flat) continue;
    kin.union_set(i, first_copy.try_emplace(glances[i].fingerprint, i).first->second);
    kin.union_set(i, first_of_source.try_emplace(data.sources[data.chosen[i]], i).first->second);
  }
  std::vector<Family> families(glances.size());
  for (std::size_t i = 0; i < glances.size(); ++i) {
    if (!glances[i].flat) families[kin.find_set(i)].push_back(data.chosen[i]);
  }
  std::erase_if(families, [](const Family& family) { return family.empty(); });
  return families;
}

// The families that are still to be dealt, in random order.
class Pack {
 public:
  Pack(const LabelledTraces& data, std::vector<Family> families)
      : data_(data), families_(std::move(families)), left_(data.labels.names.size()) {
    for (const Family& family : families_) {
      for (const std::uint32_t trace : family) ++left_[label(trace)];
    }
  }

  std::size_t left(std::uint32_t of_label) const { return left_[of_label]; }
  std::size_t left() const { return std::reduce(left_.begin(), left_.end()); }

  // Takes about `share` of each class of each victim, or of one class, but never the last trace of a class.
  std::vector<std::uint32_t> take(double share, std::optional<std::uint32_t> only = std::nullopt) {
    std::map<std::pair<std::uint32_t, std::uint32_t>, double> wanted;
    const auto stratum = [&](std::uint32_t trace) {
      return std::pair(label(trace), data_.victims ? data_.victims->of_trace[trace] : 0);
    };
    for (const std::uint32_t trace : rest())
      wanted[stratum(trace)] += only.value_or(label(trace)) == label(trace) ? share : 0;
    std::vector<std::uint32_t> taken;
    std::erase_if(families_, [&](const Family& family) {
      if (wanted[stratum(family.front())] < 1e-6) return false;
      std::map<std::uint32_t, std::size_t> counts;
      for (const std::uint32_t trace : family) ++counts[label(trace)];
      if (std::ranges::any_of(counts, [&](const auto& count) {
            return 2 * count.second > left_[count.first] + 1 || count.second == left_[count.first];
          }))
        return false;
      for (const std::uint32_t trace : family) {
        --wanted[stratum(trace)];
        --left_[label(trace)];
        taken.push_back(trace);
      }
      return true;
    });
    std::ranges::sort(taken);
    return taken;
  }

  std::vector<std::uint32_t> rest() const {
    std::vector<std::uint32_t> all;
    for (const Family& family : families_) all.insert(all.end(), family.begin(), family.end());
    std::ranges::sort(all);
    return all;
  }

 private:
  std::uint32_t label(std::uint32_t trace) const { return data_.labels.of_trace[trace]; }

  const LabelledTraces& data_;
  std::vector<Family> families_;
  std::vector<std::size_t> left_;
};

}  // namespace

Division divide(const LabelledTraces& data, std::span<const Glance> glances, const DivisionOptions& options) {
  std::vector<Family> families = families_of(data, glances);
  Random(options.seed, Stream::split).shuffle(std::span(families), families.size());
  Pack pack(data, std::move(families));
  pack.take(options.test_share);
  Division division;
  std::vector<std::uint32_t> relatives;
  if (options.benign && pack.left(*options.benign) > 0) {
    const double benign = pack.left(*options.benign);
    // Two thousand fix a rate of 1% to within a quarter of itself.
    const double share = std::min(std::max<double>(std::min(benign / 4, 2000.0), options.benign_wanted) / benign, 0.5);
    for (const std::uint32_t trace : pack.take(share, options.benign)) {
      (data.labels.of_trace[trace] == *options.benign ? division.threshold : relatives).push_back(trace);
    }
  }
  std::ranges::merge(pack.take(pack.left() < 1000 ? 0.2 : 0.1), relatives, std::back_inserter(division.validation));
  division.training = pack.rest();
  return division;
}

}  // namespace sidelight
