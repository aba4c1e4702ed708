#include "sidelight/numeric/instruction_set.hpp"

#include <hwy/targets.h>

namespace sidelight {

InstructionSet instruction_set() {
  const std::int64_t usable = hwy::SupportedTargets() & HWY_TARGETS;
  if ((usable & HWY_AVX3) != 0) return InstructionSet::avx512;
  return (usable & HWY_AVX2) != 0 ? InstructionSet::avx2 : InstructionSet::portable;
}

void limit_instruction_set(InstructionSet widest) {
  if (widest == InstructionSet::avx512) return;
  hwy::DisableTargets(widest == InstructionSet::portable ? HWY_AVX3 | HWY_AVX2 : HWY_AVX3);
}

}  // namespace sidelight
