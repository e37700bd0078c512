#pragma once

#include <stdexcept>

namespace perceptron {

/// Bad data, or a job that failed. The message names the file and line where it can, and what to
/// do. The modules and solvers throw c10::Error instead, as LibTorch's own do.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace perceptron
