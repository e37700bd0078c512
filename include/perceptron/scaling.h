#pragma once

#include <cstdint>

namespace perceptron {

enum class Scaling : uint8_t {
  kStandard,  // subtract the mean, and divide by the population deviation
  kMaxAbs,    // divide by the largest magnitude, which keeps zeros zero
  kNone,
};

}  // namespace perceptron
