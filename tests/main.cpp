// usage: unit-tests [GoogleTest's options] [avx512|avx2|portable]

#include <gtest/gtest.h>

#include "sidelight/numeric/instruction_set.hpp"

int main(int argc, char** argv) {
  using namespace sidelight;
  testing::InitGoogleTest(&argc, argv);
  const InstructionSet* widest = instruction_set_names.find(argc > 1 ? argv[1] : "avx512");
  if (!widest) return 2;
  limit_instruction_set(*widest);
  if (instruction_set() < *widest) return 1;
  return RUN_ALL_TESTS();
}
