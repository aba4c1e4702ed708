#pragma once

#include "sidelight/core/names.hpp"

namespace sidelight {

enum class InstructionSet { avx512, avx2, portable };

inline constexpr auto instruction_set_names = make_names<InstructionSet>(
    "instruction set",
    {{"avx512", InstructionSet::avx512}, {"avx2", InstructionSet::avx2}, {"portable", InstructionSet::portable}});

// The set that kernels use: the widest that the processor has, unless limited.
InstructionSet instruction_set();

// Keeps every kernel in the process, oneDNN's too, from using a wider set. Call it before any other work.
void limit_instruction_set(InstructionSet widest);

}  // namespace sidelight
