#pragma once

#include <ATen/core/Tensor.h>

#include <string_view>

// Callers' tensors, checked and shaped as the modules want them.
namespace perceptron::detail {

/// Casts `x` to the weights' dtype where that changes no value, and else throws. On a GPU, an
/// integer that would be rounded becomes NaN instead.
at::Tensor as_dtype_of(const at::Tensor& x, const at::Tensor& weight, std::string_view who);

/// Throws if `x` holds an integer that this dtype would round.
void check_integers_fit(const at::Tensor& x, at::ScalarType dtype, std::string_view who);

/// Checks `x` against weights of shape [..., features], and returns it in their dtype: dense in its
/// own shape, or CSR. It reads no value on the host.
at::Tensor as_input(const at::Tensor& x, const at::Tensor& weight, std::string_view who);

/// The same as a [rows, features] matrix.
at::Tensor as_rows(const at::Tensor& x, const at::Tensor& weight, std::string_view who);

/// Checks that `error` has one finite entry for each row of `x` and each entry of `bias`, and
/// returns it as a [rows, outputs] matrix like the bias.
at::Tensor as_errors(const at::Tensor& error, const at::Tensor& x, const at::Tensor& bias,
                     std::string_view who);

/// [rows, outputs] values in the shape of the input `x` that they came from.
at::Tensor with_batch_shape(const at::Tensor& values, const at::Tensor& x);

/// Training rows and their labels, checked and cut off from any autograd graph.
struct Batch {
  Batch(const at::Tensor& x, const at::Tensor& y, const at::Tensor& weight, int64_t outputs,
        std::string_view who);

  int64_t size() const { return rows.size(0); }

  at::Tensor rows;   // [size, features]
  at::Tensor signs;  // int8 [size, outputs], on the CPU
};

}  // namespace perceptron::detail
