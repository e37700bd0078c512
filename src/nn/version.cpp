#include "perceptron/version.h"

#include <torch/version.h>

#include "kernels/pass.h"

namespace perceptron {

std::string version() {
  return "perceptron " PERCEPTRON_VERSION " (LibTorch " TORCH_VERSION ", " +
         kernels::instruction_set() + ")";
}

}  // namespace perceptron
