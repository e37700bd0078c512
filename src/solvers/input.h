#pragma once

#include <ATen/core/Tensor.h>

#include <string_view>

#include "kernels/rows.h"

// Checks on callers' tensors, and the plain views of them that the kernels take. `who` names the
// operation in an error.
namespace perceptron::detail {

inline bool is_sparse(const at::Tensor& x) {
  return x.layout() != at::kStrided;
}

/// A float or double matrix on the CPU, dense or CSR. Copies only what the kernels cannot read.
class RowsView {
 public:
  RowsView(const at::Tensor& x, std::string_view who);

  const kernels::AnyRows& rows() const { return rows_; }

 private:
  at::Tensor values_, offsets_, columns_;
  kernels::AnyRows rows_;
};

/// The labels of inputs with leading dimensions `batch`, as an int8 [rows, outputs] of ±1.
at::Tensor to_signs(const at::Tensor& y, at::IntArrayRef batch, int64_t outputs,
                    std::string_view who);

/// Checked row weights as a contiguous CPU tensor, or undefined where they are.
at::Tensor to_row_weights(const at::Tensor& weights, int64_t rows, at::ScalarType dtype,
                          std::string_view who);

/// For when something computed from `x` is not finite: says where the cause lies, and throws.
[[noreturn]] void fail_not_finite(const at::Tensor& x, std::string_view who);

/// Throws that way unless all of `result` is finite. A sparse one has its indices checked too.
void check_finite(const at::Tensor& result, const at::Tensor& x, std::string_view who);

void check_positive(double value, std::string_view name, std::string_view who);

}  // namespace perceptron::detail
