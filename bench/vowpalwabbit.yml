# A peer with an environment of its own, since it needs an older setuptools.
name: perceptron-vowpalwabbit
channels:
  - conda-forge
  - nodefaults
dependencies:
  - vowpalwabbit
  - setuptools<81
