# The command-line tests, and the independent programs that they compare with.
name: sidelight-test
channels:
  - conda-forge
dependencies:
  - python 3.12.*
  - pytest >=8
  - pytest-xdist >=3
  - numpy >=2,<3
  - scipy >=1.13
  - h5py >=3.11
  - pytorch-cpu >=2.5,<3
  - pycryptodome >=3.20
  - pip
  - pip:
      - estraces >=1.10,<2
      - scalib >=0.6.4,<0.7
      - trsfile >=2.2,<3
