#pragma once

#include <ATen/core/Tensor.h>

#include <functional>

#include "perceptron/kernel.h"

namespace perceptron::detail {

struct KernelFunction {
  Kernel kind = Kernel::kRbf;
  double gamma = 1;
  int64_t degree = 3;
  /// Some row of the data. The RBF's distances are found from products, which lose their digits
  /// far from the origin, so rows are measured from here.
  at::Tensor origin;

  /// Rows as `from` takes them: dense [x, 1, ‖x‖²], with x measured from that origin.
  at::Tensor prepare(const at::Tensor& rows) const;

  /// For prepared rows `a`, a function from prepared rows b to the [a's rows, b's rows] of k(a, b).
  std::function<at::Tensor(const at::Tensor&)> from(const at::Tensor& a) const;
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
