#pragma once

#include "sidelight/leakage/templates.hpp"
#include "sidelight/model/model.hpp"

// Writes templates and networks on projections as networks over the samples, so that one engine runs them all.
namespace sidelight {

Member member_of(const Template& fitted, std::string name, const Leakage& leakage, bool aligned, std::size_t traces);

// Puts the projection that made these features, and their standardisation, before the member's layers.
void prepend_projection(Features& features, Member& member);

// CER's logits grow without bound. This scales them into probabilities, by the factor that `best_weight` finds for the
// member as it then is.
void calibrate(Member& member, std::size_t samples, const std::function<double()>& best_weight);

}  // namespace sidelight
