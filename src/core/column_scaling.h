#pragma once

#include <ATen/core/Tensor.h>

#include <string_view>

#include "perceptron/scaling.h"

namespace perceptron::detail {

/// Each column's mean and scale, in the dtype of `rows`. Sparse rows get the mean 0, and a constant
/// column the scale 1.
std::pair<at::Tensor, at::Tensor> fit_scaling(const at::Tensor& rows, Scaling scaling,
                                              std::string_view who);

/// rows = (rows − mean) / scale, for a contiguous or CSR matrix on the CPU. Throws if a result is
/// not finite.
void scale_in_place(const at::Tensor& rows, const at::Tensor& mean, const at::Tensor& scale,
                    std::string_view who);

}  // namespace perceptron::detail
