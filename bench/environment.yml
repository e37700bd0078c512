# The peers, and what it takes to build our Python package beside them.
name: perceptron-bench
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - scikit-learn
  - polars
  - pytorch>=2.13=cpu*
  - pip
  - scikit-build-core
  - libhwy
  - cxx-compiler
  - cmake
  - ninja
