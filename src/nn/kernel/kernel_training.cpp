#include "nn/kernel/kernel_training.h"

#include <ATen/ATen.h>

#include "core/checks.h"
#include "core/matrix.h"

namespace perceptron::detail {
namespace {

constexpr int64_t kMaxSupportValues = 500'000'000;

/// Goes through a block in order. Each mistake moves the scores of the rows after it, by that row
/// of the block's own kernel matrix. Returns the [rows, outputs] steps.
template <class T>
at::Tensor settle(const at::Tensor& scores, const at::Tensor& targets, const at::Tensor& gram) {
  const at::Tensor by_output = scores.t().contiguous();
  at::Tensor steps = at::zeros_like(targets);
  const int64_t rows = targets.size(0);
  const auto y = targets.accessor<T, 2>();
  auto step = steps.accessor<T, 2>();
  for (int64_t k = 0; k < targets.size(1); ++k) {
    T* const score = by_output.data_ptr<T>() + k * rows;
    for (int64_t i = 0; i < rows; ++i) {
      if (y[i][k] * score[i] > 0) continue;
      const T taken = step[i][k] = y[i][k];
      const T* const alike = gram.const_data_ptr<T>() + i * rows;
#pragma omp simd
      for (int64_t j = i + 1; j < rows; ++j) score[j] += taken * alike[j];
    }
  }
  return steps;
}

}  // namespace

KernelTrainer::KernelTrainer(const Batch& batch, const KernelFunction& kernel,
                             const at::Tensor& row_weights, at::Tensor scores)
    : batch_(batch),
      kernel_(kernel),
      recent_(kernel),
      outputs_(batch.signs.size(1)),
      targets_(batch.signs.to(scores.scalar_type())),
      scores_(std::move(scores)),
      weights_(at::zeros_like(scores_)) {
  if (row_weights.defined()) targets_ *= row_weights.unsqueeze(1);
}

int64_t KernelTrainer::run_epoch(const at::Tensor& order, int64_t block_size, int64_t steps_before,
                                 const Interrupt& interrupt) {
  const std::vector<at::Tensor> blocks = order.split(block_size);
  std::vector<int64_t> met;  // of the mistakes, by each block in its turn
  int64_t mistakes = 0;
  for (const at::Tensor& block : blocks) {
    if (interrupt) interrupt();
    met.push_back(recent_.size());
    mistakes += run_block(block, steps_before);
    steps_before += block_size;
  }
  if (recent_.size() > 0) {  // Each block has yet to meet the mistakes from its own on.
    const at::Tensor later = at::zeros(scores_.sizes(), recent_.options());
    for (size_t b = 0; b < blocks.size() && met[b] < recent_.size(); ++b) {
      later.narrow(0, static_cast<int64_t>(b) * block_size, blocks[b].numel()) =
          recent_.at_block(prepared(blocks[b]), met[b]);
    }
    scores_.index_add_(0, order, later.cpu());
  }
  check_finite(scores_, batch_.rows, kKernelFit);
  recent_.clear();
  return mistakes;
}

double KernelTrainer::steps_to_agree() const {
  return (scores_.slice(1, outputs_) / scores_.slice(1, 0, outputs_)).max().item<double>();
}

at::Tensor KernelTrainer::prepared(const at::Tensor& indices) const {
  return kernel_.prepare(select_rows(batch_.rows, indices));
}

int64_t KernelTrainer::run_block(const at::Tensor& indices, int64_t steps_before) {
  const at::Tensor rows = prepared(indices);
  at::Tensor gram;
  if (recent_.size() > 0) {
    at::Tensor earlier = recent_.at_block(rows);
    if (!earlier.is_cpu()) {  // A second wait would cost more than a matrix that is not needed.
      const at::Tensor both = at::cat({earlier, kernel_.between(rows, rows)}, 1).cpu();
      gram = both.slice(1, 2 * outputs_).contiguous();
      earlier = both.slice(1, 0, 2 * outputs_);
    }
    scores_.index_add_(0, indices, earlier);
  }
  const at::Tensor targets = targets_.index_select(0, indices);
  const at::Tensor scores = scores_.index_select(0, indices).slice(1, 0, outputs_);
  if ((targets * scores).min().item<double>() > 0) return 0;

  if (!gram.defined()) gram = kernel_.between(rows, rows).cpu();
  const at::Tensor steps = AT_DISPATCH_FLOATING_TYPES(
      gram.scalar_type(), "settle", [&] { return settle<scalar_t>(scores, targets, gram); });
  const at::Tensor wrong = steps.any(1).nonzero().flatten();
  const at::Tensor taken = steps.index_select(0, wrong);
  const at::Tensor weights = at::cat({taken, taken * (wrong + steps_before).unsqueeze(1)}, 1);
  recent_.append(select_rows(rows, wrong), weights);
  weights_.index_add_(0, indices.index_select(0, wrong), weights);
  TORCH_CHECK_VALUE(recent_.stored_values() <= kMaxSupportValues, kKernelFit,
                    ": the support rows are over the limit of 500,000,000 values. Use fewer rows "
                    "or features, or a linear model.");
  return taken.count_nonzero().item<int64_t>();
}

}  // namespace perceptron::detail
