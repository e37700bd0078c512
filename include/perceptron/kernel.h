#pragma once

#include <cstdint>

namespace perceptron {

enum class Kernel : uint8_t {
  kRbf,         // exp(−γ‖a − b‖²)
  kPolynomial,  // (γ·a·b + 1)^degree
  kLinear,      // a·b + 1, where the 1 is the bias; the other two need none
};

}  // namespace perceptron
