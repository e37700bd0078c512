#pragma once

#include <ATen/core/Tensor.h>

#include <string_view>

namespace perceptron::detail {

/// rows·Wᵀ + b. A NaN or an infinity in the rows shows in the scores, and throws.
at::Tensor linear_scores(const at::Tensor& rows, const at::Tensor& weight, const at::Tensor& bias,
                         std::string_view who);

/// The same for any input that `as_rows` takes, in its shape.
at::Tensor shaped_scores(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias);

}  // namespace perceptron::detail
