#pragma once

#include "core/batch.h"
#include "nn/kernel/expansion.h"
#include "perceptron/error.h"

namespace perceptron::detail {

constexpr std::string_view kKernelFit = "KernelPerceptron::fit";

/// One `fit` of the kernel perceptron. A row's weights are 2K columns: the running weights, then
/// their lag, which is each step times the number of steps before it. After T steps the mean is
/// running − lag / T.
///
/// Every training row's scores are kept up to date, so each row meets each mistake once, and an
/// epoch with few of those is nearly free.
class KernelTrainer {
 public:
  /// `scores` are the rows' [rows, 2K] by the weights so far.
  KernelTrainer(const Batch& batch, const KernelFunction& kernel, const at::Tensor& row_weights,
                at::Tensor scores);

  /// Returns the epoch's mistakes.
  int64_t run_epoch(const at::Tensor& order, int64_t block_size, int64_t steps_before,
                    const Interrupt& interrupt);

  /// The steps after which the mean of the weights makes no mistake, given that they make none.
  double steps_to_agree() const;

  const at::Tensor& weights() const { return weights_; }

 private:
  at::Tensor prepared(const at::Tensor& indices) const;

  int64_t run_block(const at::Tensor& indices, int64_t steps_before);

  const Batch& batch_;
  const KernelFunction& kernel_;
  Expansion recent_;  // this epoch's mistakes
  int64_t outputs_;
  at::Tensor targets_;  // on the CPU, like the two below
  at::Tensor scores_;
  at::Tensor weights_;
};

}  // namespace perceptron::detail
