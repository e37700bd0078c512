#include "nn/expansion.h"

#include <ATen/ATen.h>

#include "nn/row_subsets.h"
#include "perceptron/sparse.h"

namespace perceptron::detail {
namespace {

/// How many rows of either side go into one product: on the CPU, few enough to stay in the cache.
int64_t tile(const at::Tensor& rows) {
  return rows.is_cpu() ? 1024 : 8192;
}

}  // namespace

at::Tensor KernelFunction::prepare(const at::Tensor& rows) const {
  return kind == Kernel::kRbf ? rows.to_dense() - origin : rows.to_dense();
}

at::Tensor KernelFunction::between(const at::Tensor& a, const at::Tensor& b,
                                   const at::Tensor& b_lengths) const {
  if (kind == Kernel::kLinear) return a.mm(b.t()).add_(1);
  if (kind == Kernel::kPolynomial) return a.mm(b.t()).mul_(gamma).add_(1).pow_(degree);
  // The floor keeps clear of subnormal numbers, which are a hundred times slower.
  return at::addmm(b_lengths, a, b.t(), -gamma, 2 * gamma)
      .sub_(squared_lengths(a).unsqueeze(1), gamma)
      .clamp_(-60, 0)
      .exp_();
}

void Expansion::append(const at::Tensor& prepared_rows, const at::Tensor& weights) {
  const int64_t size = size_ + prepared_rows.size(0);
  const auto put = [&](at::Tensor& all, const at::Tensor& more) {
    if (!all.defined() || all.size(0) < size) {
      std::vector<int64_t> shape = more.sizes().vec();
      shape[0] = size + size_;
      const at::Tensor old = std::exchange(all, more.new_empty(shape));
      if (size_ > 0) all.slice(0, 0, size_) = old.slice(0, 0, size_);
    }
    all.slice(0, size_, size) = more;
  };
  put(rows_, prepared_rows);
  put(lengths_, squared_lengths(prepared_rows));
  put(weights_, weights.to(prepared_rows.options()));
  size_ = size;
}

at::Tensor Expansion::at_block(const at::Tensor& prepared_rows, int64_t from) const {
  at::Tensor sum = weights_.new_zeros({prepared_rows.size(0), weights_.size(1)});
  for (int64_t first = from; first < size_; first += tile(rows_)) {
    const auto part = [&](const at::Tensor& all) {
      return all.slice(0, first, std::min(size_, first + tile(rows_)));
    };
    sum.addmm_(kernel_.between(prepared_rows, part(rows_), part(lengths_)), part(weights_));
  }
  return sum;
}

at::Tensor Expansion::at_rows(const at::Tensor& rows) const {
  return in_blocks(rows, std::clamp<int64_t>(20'000'000 / rows.size(1), 1, tile(rows)),
                   [&](const at::Tensor& block) { return at_block(kernel_.prepare(block)); });
}

}  // namespace perceptron::detail
