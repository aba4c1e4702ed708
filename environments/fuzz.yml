# A compiler with libFuzzer and the sanitizers.
name: sidelight-fuzz
channels:
  - conda-forge
dependencies:
  - clangxx 22.*
  - compiler-rt 22.*
  - llvm-openmp 22.*
