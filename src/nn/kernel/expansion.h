#pragma once

#include <ATen/core/Tensor.h>

#include "perceptron/kernel.h"

namespace perceptron::detail {

struct KernelFunction {
  Kernel kind = Kernel::kRbf;
  at::Tensor gamma;  // [1]
  int64_t degree = 3;
  /// Some row of the data, or undefined where rows stay sparse. The RBF's distances are found from
  /// products, which lose their digits far from the origin, so dense rows are measured from here.
  at::Tensor origin;

  /// The rows in the layout that this kernel works in.
  at::Tensor laid_out(const at::Tensor& rows) const;

  /// Rows as `between` takes them: in that layout, and moved to that origin.
  at::Tensor prepare(const at::Tensor& rows) const;

  /// [a's rows, b's rows] of k(a, b).
  at::Tensor between(const at::Tensor& a, const at::Tensor& b) const;
};

/// The function Σ weight · k(row, ·), to which rows can be added.
class Expansion {
 public:
  explicit Expansion(KernelFunction kernel) : kernel_(std::move(kernel)) {}

  int64_t size() const { return size_; }
  int64_t stored_values() const;
  at::TensorOptions options() const { return weights_.options(); }
  void clear() { size_ = 0; }
  void append(const at::Tensor& prepared_rows, const at::Tensor& weights);

  /// [rows, weight columns], for a block of prepared rows, by the terms from `start` on. It must
  /// not be empty.
  at::Tensor at_block(const at::Tensor& prepared_rows, int64_t start = 0) const;

  /// The same for any number of rows as they come, a block at a time.
  at::Tensor at_rows(const at::Tensor& rows) const;

 private:
  KernelFunction kernel_;
  at::Tensor rows_, weights_;  // if dense, with room to spare
  int64_t size_ = 0;
};

}  // namespace perceptron::detail
