# For the tests in tests/programs, which also build and install the Python package.
name: perceptron-tests
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - pytorch>=2.13=cpu*
  - numpy
  - safetensors
  - pytest
  - selenium
  - poppler
  - pip
  - scikit-build-core
  - libhwy
  - cxx-compiler
  - cmake
  - ninja
