#pragma once

#include <string>

namespace perceptron {

/// Such as "perceptron 0.1.0 (LibTorch 2.14.1, AVX2)": the last is the instruction set in use.
std::string version();

}  // namespace perceptron
