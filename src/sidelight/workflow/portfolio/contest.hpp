#pragma once

#include <set>

#include "sidelight/workflow/portfolio/academy.hpp"

namespace sidelight {

inline constexpr std::size_t most_wrong_keys = 8;

// Tries the portfolio under one leakage model, and chooses for each byte. It sees only profiling traces.
class Contest {
 public:
  // A byte, by its place among those asked for, under one of its wrong keys.
  struct Rival {
    std::size_t place;
    std::size_t number;
  };
  struct RivalPredictor {
    Predictor predictor;
    // From the true key.
    std::uint8_t offset;
  };

  // With `convolve`, a convolutional network is tried too.
  Contest(Frame& frame, Frame& recorded, const KnownTraces& known, const Leakage& leakage, bool convolve,
          const ProfileOptions& options, const Runtime& runtime);

  const Leakage& leakage() const { return leakage_; }
  const KnownTraces& known() const { return known_; }
  // Summed over the bytes; zero unless it is beyond chance.
  double bits() const;
  bool knows_every_byte() const;
  std::vector<Predictor> predictors() const;
  // Without the list of what was tried.
  Predictor predictor(std::size_t place) const { return predictor_of(entries_[place], 0); }

  // The chosen candidates again, with the same weights, under the wrong keys that are hardest to tell from the true
  // one.
  std::vector<RivalPredictor> under_wrong_keys(std::span<const Rival> rivals);

 private:
  struct Entry {
    std::size_t byte;
    std::vector<Recipe> tried{};
    std::set<Recipe> learn_text{};
    std::map<Recipe, double> seated{};
    Strength strength{};
    std::vector<std::uint8_t> wrong_keys{};
    bool passed_control = false;
  };

  double bits_to_beat(const Entry& entry) const;
  void try_recipe(Recipe recipe, std::span<Entry* const> entries);
  void try_convolution();
  void seat(Entry& entry) const;
  void seat_all(std::span<Entry* const> entries) const;
  std::vector<Entry*> all_entries();
  void train_rivals(std::span<const Rival> rivals);
  Strength rivals_strength(const Entry& entry, Recipe recipe) const;
  void compare_with_rivals(Entry& entry) const;
  void set_aside_text_learners();
  Predictor predictor_of(const Entry& entry, std::uint8_t offset) const;

  const KnownTraces& known_;
  Leakage leakage_;
  const ProfileOptions& options_;
  const Runtime& runtime_;
  Academy academy_;
  std::vector<Entry> entries_;
};

}  // namespace sidelight
