#include "perceptron/version.h"

#include <torch/version.h>

#include "simd/pass.h"

namespace perceptron {

std::string version() {
  return "perceptron " PERCEPTRON_VERSION " (LibTorch " TORCH_VERSION ", " +
         simd::instruction_set() + ")";
}

}  // namespace perceptron
