#pragma once

#include <torch/types.h>

#include <vector>

#include "testing.h"

inline std::vector<double> values(const at::Tensor& tensor) {
  const at::Tensor flat =
      tensor.detach().to_dense().to(at::kCPU, at::kDouble).flatten().contiguous();
  return {flat.const_data_ptr<double>(), flat.const_data_ptr<double>() + flat.numel()};
}

inline auto are(const std::vector<double>& expected, double tolerance = 0) {
  return testing::Pointwise(testing::DoubleNear(tolerance), expected);
}

template <class Holder>
Holder in_double(Holder module) {
  module->to(torch::kDouble);
  return module;
}

inline at::Tensor gate_inputs() {
  return torch::tensor({{0.0, 0.0}, {0.0, 1.0}, {1.0, 0.0}, {1.0, 1.0}});
}

/// Double rows, and the ±1 side that each is on of a hyperplane that none is near.
inline std::pair<at::Tensor, at::Tensor> separable_rows(int64_t rows, int64_t features, int seed) {
  torch::manual_seed(seed);
  const at::Tensor y = 2 * torch::arange(rows).remainder(2) - 1;
  at::Tensor normal = torch::randn({features}, torch::kDouble);
  normal /= normal.norm();
  const at::Tensor x = torch::randn({rows, features}, torch::kDouble);
  const at::Tensor distance = x.mv(normal);
  return {x + (y * (distance.abs() + 0.2) - distance + 0.7).outer(normal), y};
}
