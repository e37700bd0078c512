#pragma once

#include <ATen/core/Tensor.h>

#include <cmath>
#include <vector>

namespace perceptron::data {

/// A column's cells that are not NaN. With none, the figures are all 0.
struct ColumnProfile {
  int64_t missing = 0;
  double mean = 0, deviation = 0, low = 0, high = 0;
};

/// For a dense matrix, in one pass and with the same result at any thread count. A constant
/// column's mean is exact.
std::vector<ColumnProfile> profile_columns(const at::Tensor& x);

}  // namespace perceptron::data
