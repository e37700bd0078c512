# What scripts/run and scripts/test build with. The linters are in .ci/environment.yml.
name: perceptron
channels:
  - conda-forge
  - nodefaults
dependencies:
  - libtorch>=2.11=cpu*
  - libhwy>=1.2
  - cli11>=2.4
  - fmt>=11
  - indicators
  - fast_float>=8
  - nlohmann_json>=3.11
  - zlib
  - simdutf
  - libboost-headers>=1.81
  - icu
  - cairo>=1.18
  - pango
  - font-ttf-noto
  - font-ttf-noto-cjk
  - glib
  - harfbuzz
  - gtest
  - rapidcheck
  - gxx=16
  - cmake=4.4
  - ninja
  - ccache
