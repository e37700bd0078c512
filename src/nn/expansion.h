#pragma once

#include <ATen/core/Tensor.h>

#include "perceptron/kernel.h"

namespace perceptron::detail {

/// k(x, s) as a function of one product, of a row made from x with a row made from s.
struct KernelFunction {
  Kernel kind = Kernel::kRbf;
  double gamma = 1;
  int64_t degree = 3;
  /// Some row of the data. The RBF's distances are found from products, which lose their digits
  /// far from the origin, so rows are measured from here.
  at::Tensor origin;

  /// Dense [s, 1]; for the RBF [s, 1, ‖s‖²], with s measured from that origin.
  at::Tensor prepare(const at::Tensor& rows) const;

  /// The rows for the other side of the product.
  at::Tensor left_factor(const at::Tensor& prepared_rows) const;

  /// [left rows, prepared rows] of k(x, s).
  at::Tensor between(const at::Tensor& left, const at::Tensor& prepared_rows) const;
};

/// The function Σ weight · k(row, ·), to which rows can be added in amortized constant time.
class Expansion {
 public:
  explicit Expansion(KernelFunction kernel) : kernel_(std::move(kernel)) {}

  int64_t size() const { return size_; }
  void clear() { size_ = 0; }
  void append(const at::Tensor& prepared_rows, const at::Tensor& weights);

  /// [rows, weight columns], for a block of prepared rows, by the terms from `start` on. It must
  /// not be empty.
  at::Tensor at_block(const at::Tensor& prepared_rows, int64_t start = 0) const;

  /// The same for any number of rows as they come, a block at a time.
  at::Tensor at_rows(const at::Tensor& rows) const;

 private:
  KernelFunction kernel_;
  at::Tensor rows_, weights_;  // with room to spare
  int64_t size_ = 0;
};

}  // namespace perceptron::detail
