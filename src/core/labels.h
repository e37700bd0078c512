#pragma once

#include <ATen/core/Tensor.h>

#include <string_view>

namespace perceptron::detail {

/// The labels of inputs with leading dimensions `batch`, as an int8 [rows, outputs] of ±1.
at::Tensor to_signs(const at::Tensor& y, at::IntArrayRef batch, int64_t outputs,
                    std::string_view who);

/// Checked row weights as a contiguous CPU tensor, or undefined where they are.
at::Tensor to_row_weights(const at::Tensor& weights, int64_t rows, at::ScalarType dtype,
                          std::string_view who);

}  // namespace perceptron::detail
