# The command-line tests, and the independent programs that they compare with.
name: sidelight-test
channels:
  - conda-forge
dependencies:
  - python 3.12.*
  - pytest >=8
  - numpy >=2,<3
  - scipy >=1.13
  - h5py >=3.11
  - pytorch-cpu >=2.5,<3
  - pycryptodome >=3.20
  - pip
  - pip:
      - trsfile >=2.2,<3
