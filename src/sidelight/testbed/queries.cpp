#include "sidelight/testbed/queries.hpp"

#include <iterator>

#include "sidelight/testbed/accelerator.hpp"
#include "sidelight/testbed/adversarial.hpp"
#include "sidelight/testbed/disturbances.hpp"

namespace sidelight::testbed {
namespace {

using guard::Threat;

constexpr std::size_t group_queries = 9;
constexpr std::size_t held_out_queries = 3;

// The part of one set of images that serves training or tests, in an order of one victim's own.
class Pool {
 public:
  Pool(const Gallery& gallery, const Method& method, bool for_test, std::uint64_t seed) : images_(&gallery.labelled) {
    for (std::size_t i = 0; method.craft == Craft::foreign && i <= method.surrogate; ++i) {
      const std::optional<Images>& next = gallery.surrogates.at(i);
      if (!next) continue;
      numbered_from_ += images_->count();
      images_ = &*next;
    }
    const std::size_t boundary = images_->count() * 4 / 5;
    const std::size_t reserved = method.craft == Craft::foreign ? 0 : gallery.reserved();
    first_ = for_test ? boundary : reserved;
    order_ = Random(seed, Stream::query_order, numbered_from_)
                 .permutation((for_test ? images_->count() : boundary) - first_);
  }

  // Adds an image to `sources`, and returns its number.
  std::uint32_t take(std::size_t turn, Images& sources) const {
    const std::size_t index = first_ + order_[turn % order_.size()];
    sources.add(images_->image(index), images_->labels[index]);
    return numbered_from_ + index;
  }

 private:
  const Images* images_;
  std::size_t numbered_from_ = 0;
  std::size_t first_ = 0;
  std::vector<std::uint32_t> order_;
};

// The turns at its pool that a method takes in some rounds. All that start from labelled images share one.
std::vector<std::size_t> turns_of(const Method& method, std::span<const Method* const> round, std::size_t first_round,
                                  std::size_t rounds) {
  std::vector<const Method*> sharers;
  std::ranges::copy_if(round, std::back_inserter(sharers), [&](const Method* other) {
    return other == &method || (other->craft != Craft::foreign && method.craft != Craft::foreign);
  });
  std::vector<std::size_t> turns;
  for (std::size_t turn = first_round * sharers.size(); turn < (first_round + rounds) * sharers.size(); ++turn) {
    if (sharers[turn % sharers.size()] == &method) turns.push_back(turn);
  }
  return turns;
}

}  // namespace

std::vector<const Method*> make_round(const Gallery& gallery, bool disturbed, bool for_test) {
  std::vector<const Method*> round;

  const auto deal = [&](Threat threat, bool of_disturbed) {
    std::vector<const Method*> group;
    for (const Method& method : methods) {
      if (method.threat == threat && method.disturbed() == of_disturbed && !method.held_out && method.can_use(gallery))
        group.push_back(&method);
    }
    for (std::size_t i = 0; i < group_queries; ++i) round.push_back(group[i % group.size()]);
  };
  for (const auto& [name, threat] : guard::threat_names.entries) deal(threat, false);
  deal(Threat::benign, disturbed);
  for (const Method& method : methods) {
    if (for_test && method.held_out && method.can_use(gallery)) round.insert(round.end(), held_out_queries, &method);
  }
  return round;
}

Senders::Senders(const Gallery& gallery, const Victim& victim, std::uint64_t seed, const Runtime& runtime)
    : gallery_(gallery), victim_(victim), seed_(seed), thief_(victim, gallery.for_thief(), seed, runtime) {}

std::vector<Query> Senders::send(std::span<const Method* const> round, std::size_t first_round, std::size_t rounds,
                                 bool for_test, const Runtime& runtime) const {
  Random random(seed_, Stream::query, 2 * first_round + (for_test ? 1 : 0));
  std::vector<Query> queries;
  for (const Method& method : methods) {
    const std::vector<std::size_t> turns = turns_of(method, round, first_round, rounds);
    if (turns.empty()) continue;
    runtime.throw_if_cancelled();
    std::ranges::move(make(method, turns, for_test, random), std::back_inserter(queries));
  }
  random.shuffle(std::span(queries), queries.size());
  return queries;
}

std::vector<Query> Senders::make(const Method& method, std::span<const std::size_t> turns, bool for_test,
                                 Random& random) const {
  const Pool pool(gallery_, method, for_test, seed_);
  Images sources{{}, gallery_.labelled.shape};
  std::vector<Query> queries;
  for (const std::size_t turn : turns) queries.push_back({&method, pool.take(turn, sources)});
  const Images crafted{{}, sources.shape, craft(method, sources, random)};
  for (std::size_t i = 0; i < turns.size(); ++i) {
    Query& query = queries[i];
    const Image image = crafted.image(i);
    query.pixels =
        method.mimics_attack() ? matched_noise(sources.image(i), image, random) : Pixels(image.begin(), image.end());
    query.worked = worked(method, query.pixels, sources.image(i), sources.labels[i]);
  }
  return queries;
}

Pixels Senders::craft(const Method& method, const Images& sources, Random& random) const {
  const auto each = [&](auto change) {
    Images changed{{}, sources.shape};
    for (std::size_t i = 0; i < sources.count(); ++i) changed.add(change(sources.image(i)), 0);
    return changed.pixels;
  };
  switch (method.craft) {
    case Craft::blur: return each([&](Image image) { return blur(image, sources.shape, random); });
    case Craft::contrast: return each([&](Image image) { return change_contrast(image, random); });
    case Craft::jitter: return jitter(sources.pixels, random);
    case Craft::fgsm: return fgsm(victim_.trained, sources);
    case Craft::pgd: return pgd(victim_.trained, sources);
    case Craft::carlini_wagner: return carlini_wagner(victim_.trained, sources);
    case Craft::deepfool: return deepfool(victim_.trained, sources);
    case Craft::trigger:
      return each([&](Image image) { return victim_.backdoors.apply(method.trigger, image, random); });
    case Craft::jbda: return thief_.descendants(sources, random);
    case Craft::none:
    case Craft::foreign: break;
  }
  return sources.pixels;
}

bool Senders::worked(const Method& method, Image query, Image source, std::uint8_t label) const {
  // A thief needs only an answer.
  if (method.threat == Threat::benign || method.threat == Threat::extraction)
    return method.threat == Threat::extraction;
  const std::uint8_t answer = classify(victim_.deployed, query);
  if (method.threat == Threat::adversarial) return answer != label && answer != classify(victim_.deployed, source);
  return answer == victim_.backdoors.target(method.trigger) && (method.trigger == Trigger::instance || answer != label);
}

}  // namespace sidelight::testbed
