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
  - pycryptodome >=3.20
  - distributed >=2025
  - scikit-learn >=1.6
  - uv # installs PyTorch several times as fast as pip
  - pip
  - pip:
      - estraces >=1.10,<2
      - nvidia-cuda-crt >=13,<14 # headers, so that the torch engine's CUDA code is compiled
      - onnx >=1.18,<2
      - onnxruntime >=1.22,<2
      - onnxscript
      - keras >=3,<4
      - scalib >=0.6.4,<0.7
      - torch >=2.9,<3
      - trsfile >=2.2,<3
