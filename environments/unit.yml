# Libraries that the C++ tests link. Kept apart from PyTorch, which swaps the OpenMP runtime.
name: sidelight-unit
channels:
  - conda-forge
dependencies:
  - gtest >=1.15,<2
