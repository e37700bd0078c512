#pragma once

#include <cstdint>

namespace perceptron {

enum class Kernel : uint8_t {
  kRbf,         // exp(−γ‖a − b‖²)
  kPolynomial,  // (γ·a·b + 1)^degree
  kLinear,      // a·b
};

}  // namespace perceptron
