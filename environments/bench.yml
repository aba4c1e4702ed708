# The peers, as their makers publish them.
name: sidelight-bench
channels:
  - conda-forge
dependencies:
  - python 3.12.*
  - uv
  - pip
  - pip:
      - distributed
      - h5py
      - imbalanced-learn
      - jax
      - keras >=3
      - numpy >=2,<2.4 # TensorFlow fails to import with later ones
      - onnxruntime
      - optax
      - scalib
      - scared
      - tensorflow-cpu
      - torch
      - trsfile
