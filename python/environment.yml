# What the scripts add to ../environment.yml for the Python package, its tests and the benchmarks.
dependencies:
  - python=3.11
  - pytorch>=2.11=cpu*
  - numpy
  - pip
  - scikit-build-core
  - binutils
  - ipykernel
  - nbclient
  - onnxruntime=*=*cpu
  - onnx
  - pandas
  - polars
  - poppler
  - pytest
  - safetensors
  - scikit-learn
  - selenium
