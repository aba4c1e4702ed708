#pragma once

#include "sidelight/core/names.hpp"

namespace sidelight::nn {

enum class Loss {
  cross_entropy,
  // Equation 11 of Ito et al.: the cross entropy of the true labels over that of shuffled ones. The first has the
  // denominator's expectation, and the second the paper's estimate of it.
  cer,
  cer_shuffled,
  // Zaid et al. (TCHES 2021): the sum over wrong classes of log(1 + exp(its logit − the true one's)).
  ranking
};

inline constexpr auto loss_names = make_names<Loss>("loss", {{"cross-entropy", Loss::cross_entropy},
                                                             {"cer", Loss::cer},
                                                             {"cer-shuffled", Loss::cer_shuffled},
                                                             {"ranking", Loss::ranking}});

constexpr bool is_cer(Loss loss) { return loss == Loss::cer || loss == Loss::cer_shuffled; }

// How every class is made to count the same in training.
enum class Balance { none, class_weights, smote };

inline constexpr auto balance_names = make_names<Balance>(
    "balance", {{"none", Balance::none}, {"class-weights", Balance::class_weights}, {"smote", Balance::smote}});

}  // namespace sidelight::nn
