# What the product needs to build. Test, lint and benchmark tools are in environments/.
name: sidelight
channels:
  - conda-forge
dependencies:
  - gxx >=14,<16
  - sysroot_linux-64 2.28.* # so that the wheel runs on clusters with an old glibc
  - cmake >=3.27
  - ninja
  - ccache
  - onednn >=3.10,<4 omp_*
  - libhwy >=1.2,<2
  - highfive >=3.0,<4
  - hdf5 >=1.14.4,<3 nompi_*
  - libmatio >=1.5.30,<2
  - libzip >=1.10,<2
  - zlib >=1.3,<2
  - eigen >=3.4
  - cli11 >=2.4,<3
  - nlohmann_json >=3.11,<4
  - tomlplusplus >=3.3,<4
  - fmt >=11,<13
  - indicators >=2.3,<3
  - inja >=3.5,<4
  - libboost-headers >=1.84
  - libonnx >=1.18,<2
  - plotly >=6,<8
  - python 3.12.*
  - nanobind >=2.9,<3
  - numpy >=2,<3
  - pip
  - patchelf
