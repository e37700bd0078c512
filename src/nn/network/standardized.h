#pragma once

#include <ATen/core/Tensor.h>

namespace perceptron::detail {

/// A layer's [N, positions · units] scores, standardized for each unit over the batch and the
/// positions.
class Standardized {
 public:
  Standardized() = default;

  /// z = gain · ((score − mean) / √(variance + floor) + shift), for a shift of [units].
  Standardized(const at::Tensor& scores, const at::Tensor& shift, double gain, double floor);

  /// An error at z, as the scores see it, and its sum for each unit.
  std::pair<at::Tensor, at::Tensor> send_back(const at::Tensor& error) const;

  at::Tensor z, signs;                 // shaped like the scores
  at::Tensor mean, inverse_deviation;  // [units]

 private:
  at::Tensor scores_;
  double gain_ = 1;
};

}  // namespace perceptron::detail
