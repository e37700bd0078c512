#pragma once

#include <cstdint>

#include "perceptron/names.h"

namespace perceptron {

enum class Kernel : uint8_t {
  kRbf,         // exp(−γ‖a − b‖²)
  kPolynomial,  // (γ·a·b + 1)^degree
  kLinear,      // a·b + 1, where the 1 is the bias; the other two need none
};

constexpr auto names_of(Kernel /*tag*/) {
  return std::array{"rbf", "polynomial", "linear"};
}

}  // namespace perceptron
