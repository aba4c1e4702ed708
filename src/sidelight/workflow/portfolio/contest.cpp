#include "sidelight/workflow/portfolio/contest.hpp"

#include <algorithm>
#include <numbers>

#include "sidelight/core/parallel.hpp"
#include "sidelight/leakage/evidence.hpp"
#include "sidelight/model/prediction.hpp"

namespace sidelight {
namespace {

// In standard errors. The best of several candidates seldom gets this far by chance.
constexpr double beyond_chance = 5;
// Beside this much, a search for faint pairs of samples has nothing to add.
constexpr double strong_bits = 0.2;
// About 25 traces then give a byte.
constexpr double ample_bits = 0.5;
constexpr std::size_t wrong_keys_to_choose = 4;
constexpr double least_weight = 0.05;
// With fewer, the validation traces could not tell a good network from a lucky one.
constexpr std::size_t fewest_for_networks = 300;

// By when the slowest of its networks had half of its information.
std::size_t epochs_to_half(const Candidate& candidate) {
  std::size_t epochs = 0;
  for (const Member& member : candidate.members) {
    const std::vector<nn::Epoch>& history = member.trained.history;
    if (history.empty()) continue;
    const double halfway =
        history[member.trained.best_epoch - 1].validation_loss + candidate.strength.bits * std::numbers::ln2 / 2;
    const auto reached =
        std::ranges::find_if(history, [&](const nn::Epoch& epoch) { return epoch.validation_loss <= halfway; });
    epochs = std::max<std::size_t>(epochs, reached - history.begin() + 1);
  }
  return epochs;
}

}  // namespace

Contest::Contest(Frame& frame, Frame& recorded, const KnownTraces& known, const Leakage& leakage, bool convolve,
                 const ProfileOptions& options, const Runtime& runtime)
    : known_(known),
      leakage_(leakage),
      options_(options),
      runtime_(runtime),
      academy_(frame, recorded, known, leakage, options, runtime) {
  for (const std::size_t byte : options.bytes) entries_.push_back({byte});
  const std::vector<Entry*> all = all_entries();
  if (options.lone_network()) {
    try_recipe(Recipe::given, all);
    seat_all(all);
    return;
  }
  try_recipe(Recipe::regression, all);
  try_recipe(Recipe::pooled, all);
  if (options.effort > 0 && known.traces().size() >= fewest_for_networks) {
    try_recipe(Recipe::directions, all);
    std::vector<Entry*> weak = all;
    std::erase_if(weak, [&](const Entry* entry) { return options.effort == 1 && bits_to_beat(*entry) > strong_bits; });
    try_recipe(Recipe::pairs, weak);
    try_recipe(Recipe::components, all);
    try_recipe(Recipe::dense, all);
    if (options.effort > 1) try_recipe(Recipe::wide, all);
    if (convolve) try_convolution();
  }
  seat_all(all);
  // Under a wrong key, identity labels are only renamed.
  if (!is_identity(leakage) && depends_on_key(leakage)) set_aside_text_learners();
}

std::vector<Contest::Entry*> Contest::all_entries() {
  std::vector<Entry*> all(entries_.size());
  std::ranges::transform(entries_, all.begin(), [](Entry& entry) { return &entry; });
  return all;
}

double Contest::bits_to_beat(const Entry& entry) const {
  double bits = 0;
  for (const Recipe recipe : entry.tried) {
    const Strength& strength = academy_.candidate(recipe, entry.byte).strength;
    if (strength.significance > beyond_chance) bits = std::max(bits, strength.bits);
  }
  return bits;
}

void Contest::try_recipe(Recipe recipe, std::span<Entry* const> entries) {
  std::vector<Academy::Order> orders;
  orders.reserve(entries.size());
  for (const Entry* entry : entries) orders.push_back({entry->byte, 0, bits_to_beat(*entry)});
  academy_.train(recipe, std::move(orders));
  for (Entry* entry : entries) {
    if (!academy_.candidate(recipe, entry->byte).members.empty()) entry->tried.push_back(recipe);
  }
}

// It costs more than all the rest. Once something has been found, it must do well on the best byte or the worst to be
// tried on the others.
void Contest::try_convolution() {
  std::vector<Entry*> all = all_entries();
  std::ranges::stable_sort(all, {}, [&](const Entry* entry) { return bits_to_beat(*entry); });
  if (options_.effort == 1 && bits_to_beat(*all.front()) > ample_bits) return;
  if (all.size() > 2 && options_.effort == 1 && bits_to_beat(*all.back()) > 0) {
    const std::array scouts{all.front(), all.back()};
    try_recipe(Recipe::convolution, scouts);
    const auto promising = [&](const Entry* entry) {
      const Strength& strength = academy_.candidate(Recipe::convolution, entry->byte).strength;
      return strength.significance > beyond_chance && strength.bits > 0.9 * bits_to_beat(*entry);
    };
    if (std::ranges::none_of(scouts, promising)) return;
    all = {all.begin() + 1, all.end() - 1};
  }
  try_recipe(Recipe::convolution, all);
}

// The better template starts with the seat, since every profiling trace has tested it. A network must add to it
// clearly.
void Contest::seat(Entry& entry) const {
  const auto candidate = [&](Recipe recipe) -> const Candidate& { return academy_.candidate(recipe, entry.byte); };
  std::vector<Recipe> pool = entry.tried;
  std::erase_if(pool, [&](Recipe recipe) { return entry.learn_text.contains(recipe); });
  // Curves need a model, and the verdict has a control of its own.
  if (pool.empty()) pool = {entry.tried.front()};
  if (pool.size() > 1 && is_template(pool[1])) {
    const Strength& pooled = candidate(pool[1]).strength;
    pool.erase(pool.begin() +
               (pooled.significance > beyond_chance && pooled.bits > 1.05 * candidate(pool[0]).strength.bits ? 0 : 1));
  }
  std::vector<Matrix> evidence(pool.size());
  std::ranges::transform(pool, evidence.begin(), [&](Recipe recipe) { return candidate(recipe).evidence; });
  const nn::Hearing hearing = academy_.hearing(entry.byte);
  const bool starts_seated = is_template(pool.front()) || pool.front() == Recipe::given;
  std::vector<double> weights = weigh(evidence, hearing, {starts_seated ? 1.0 : 0.0});
  const double heaviest = std::ranges::max(weights);
  const bool alone = std::ranges::count(weights, 0) + 1 == std::ssize(weights);
  if (!alone && starts_seated && candidate(pool.front()).strength.significance < beyond_chance) weights.front() = 0;
  entry.seated.clear();
  for (std::size_t i = 0; i < pool.size(); ++i) {
    if (weights[i] > least_weight * heaviest || (weights[i] > 0 && weights[i] == std::ranges::max(weights)))
      entry.seated[pool[i]] = weights[i];
  }
  entry.strength = entry.seated.size() == 1 ? candidate(entry.seated.begin()->first).strength
                                            : strength_of(evidence, weights, hearing);

  const std::size_t first = training_count(known_.traces().size());
  const ByteRows texts = known_.texts().slice(first, hearing.classes.size());
  const ByteRows keys = known_.round_keys().slice(first, hearing.classes.size());
  const Matrix log_probabilities = nn::add_up(evidence, weights, hearing.starting_odds);
  KeyScores scores(values_of(log_probabilities), academy_.prior(entry.byte), Likelihood::key, {leakage_, entry.byte},
                   texts);
  scores.offset_by(keys);
  entry.wrong_keys = closest_rivals(0, scores.totals(), most_wrong_keys);
}

void Contest::seat_all(std::span<Entry* const> entries) const {
  parallel_for(runtime_.threads, entries.size(), [&](std::size_t i) {
    runtime_.throw_if_cancelled();
    seat(*entries[i]);
  });
}

void Contest::train_rivals(std::span<const Rival> rivals) {
  std::map<Recipe, std::vector<Academy::Order>> orders;
  for (const Rival& rival : rivals) {
    const Entry& entry = entries_[rival.place];
    for (const auto& [recipe, weight] : entry.seated) {
      Academy::Order& order = orders[recipe].emplace_back(entry.byte, entry.wrong_keys[rival.number]);
      if (recipe == Recipe::given) continue;
      // One that learns the text keeps pace with the true key's network, so one that lags far behind can stop.
      const Candidate& own = academy_.candidate(recipe, entry.byte);
      order.bits_to_beat = own.strength.bits / 3;
      order.probation = 2 * epochs_to_half(own);
    }
  }
  for (auto& [recipe, own] : orders) academy_.train(recipe, std::move(own));
}

Strength Contest::rivals_strength(const Entry& entry, Recipe recipe) const {
  Strength wrong;
  for (const std::uint8_t offset : std::span(entry.wrong_keys).first(wrong_keys_to_choose)) {
    const Strength& own = academy_.candidate(recipe, entry.byte, offset).strength;
    wrong = {wrong.bits + own.bits / wrong_keys_to_choose,
             wrong.significance + own.significance / wrong_keys_to_choose};
  }
  return wrong;
}

void Contest::compare_with_rivals(Entry& entry) const {
  bool clear = false;
  for (const auto& [recipe, weight] : entry.seated) {
    const Strength& own = academy_.candidate(recipe, entry.byte).strength;
    const Strength wrong = rivals_strength(entry, recipe);
    // A leak of the key gives even the closest wrong keys only about a tenth of its information.
    if (wrong.significance > 3 && wrong.bits > own.bits / 3) entry.learn_text.insert(recipe);
    // A network may pick up a little of the text by luck, where its rivals do not.
    clear |= own.significance - wrong.significance > beyond_chance;
  }
  entry.passed_control = clear && std::ranges::none_of(entry.seated, [&](const auto& seat) {
                           return entry.learn_text.contains(seat.first);
                         });
}

void Contest::set_aside_text_learners() {
  for (std::vector<Entry*> open = all_entries(); !open.empty(); seat_all(open)) {
    std::erase_if(open, [&](const Entry* entry) {
      return entry->strength.significance < beyond_chance || known_.common_key_bytes(entry->byte).empty();
    });
    std::vector<Rival> rivals;
    for (const Entry* entry : open) {
      for (std::size_t number = 0; number < wrong_keys_to_choose; ++number)
        rivals.push_back({static_cast<std::size_t>(entry - entries_.data()), number});
    }
    train_rivals(rivals);
    std::erase_if(open, [&](Entry* entry) {
      const std::size_t before = entry->learn_text.size();
      compare_with_rivals(*entry);
      return entry->learn_text.size() == before;
    });
  }
}

double Contest::bits() const {
  Strength clear;
  Strength all;
  for (const Entry& entry : entries_) {
    if (entry.learn_text.contains(entry.seated.begin()->first)) continue;
    if (entry.strength.significance > beyond_chance) clear.bits += entry.strength.bits;
    // Being the best of many gives a byte about 2 by chance.
    all = {all.bits + entry.strength.bits, all.significance + entry.strength.significance - 2};
  }
  return all.significance / std::sqrt(entries_.size()) > beyond_chance - 2 ? std::max(all.bits, clear.bits)
                                                                           : clear.bits;
}

bool Contest::knows_every_byte() const {
  return std::ranges::all_of(entries_, [](const Entry& entry) {
    return entry.strength.significance > beyond_chance && !entry.learn_text.contains(entry.seated.begin()->first);
  });
}

Predictor Contest::predictor_of(const Entry& entry, std::uint8_t offset) const {
  Predictor predictor{
      {leakage_, entry.byte}, {}, academy_.prior(entry.byte, offset), known_.common_key_bytes(entry.byte)};
  for (const auto& [recipe, weight] : entry.seated) {
    for (const Member& member : academy_.candidate(recipe, entry.byte, offset).members)
      predictor.members.emplace_back(member).weight *= weight;
  }
  return predictor;
}

std::vector<Predictor> Contest::predictors() const {
  std::vector<Predictor> all;
  for (const Entry& entry : entries_) {
    Predictor& predictor = all.emplace_back(predictor_of(entry, 0));
    predictor.passed_control = entry.passed_control;
    for (const Recipe recipe : entry.tried) {
      const Fate otherwise = entry.seated.contains(recipe) ? Fate::kept : Fate::weaker;
      predictor.candidates.push_back({recipe_names.of(recipe), academy_.candidate(recipe, entry.byte).strength.bits,
                                      entry.learn_text.contains(recipe) ? Fate::learns_text : otherwise});
    }
  }
  return all;
}

std::vector<Contest::RivalPredictor> Contest::under_wrong_keys(std::span<const Rival> rivals) {
  train_rivals(rivals);
  std::vector<RivalPredictor> all;
  all.reserve(rivals.size());
  for (const Rival& rival : rivals) {
    const Entry& entry = entries_[rival.place];
    all.push_back({predictor_of(entry, entry.wrong_keys[rival.number]), entry.wrong_keys[rival.number]});
  }
  return all;
}

}  // namespace sidelight
