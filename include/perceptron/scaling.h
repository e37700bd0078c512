#pragma once

#include <cstdint>

#include "perceptron/names.h"

namespace perceptron {

enum class Scaling : uint8_t {
  kStandard,  // subtract the mean, and divide by the population standard deviation
  kMaxAbs,    // divide by the largest magnitude, which keeps zeros zero
  kNone,
};

constexpr auto names_of(Scaling /*tag*/) {
  return std::array{"standard", "max-abs", "none"};
}

}  // namespace perceptron
