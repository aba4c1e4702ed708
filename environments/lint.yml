# Formatters differ between major versions, so each is held to one.
name: sidelight-lint
channels:
  - conda-forge
dependencies:
  - python 3.12.*
  - clang 22.* # for its own headers, which clang-tidy needs
  - clang-format 22.*
  - clang-tools 22.*
  - ruff
  - mypy
  - numpy >=2,<3
  - shellcheck
