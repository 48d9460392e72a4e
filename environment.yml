# conda env create -f environment.yml && conda activate isokit
name: isokit
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pytorch-cpu
  # conda-forge's provider SDKs and transformers lag behind, so the rest comes through pip.
  - pip:
      - --editable .[local,generate]
