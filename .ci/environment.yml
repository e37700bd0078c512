name: perceptron-lint
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-tools=22
  - clang=22
  - python=3.13
  - pytorch>=2.13=cpu*
  - numpy
  - mypy=1.20
  - ruff=0.16
