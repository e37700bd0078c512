#include "nn/expansion.h"

#include <ATen/ATen.h>

#include <numbers>

#include "nn/row_subsets.h"
#include "perceptron/sparse.h"

namespace perceptron::detail {
namespace {

/// How many rows of either side go into one product: on the CPU, few enough to stay in the cache.
int64_t tile(const at::Tensor& rows) {
  return rows.is_cpu() ? 256 : 8192;
}

}  // namespace

at::Tensor KernelFunction::prepare(const at::Tensor& rows) const {
  const at::Tensor x = kind == Kernel::kRbf ? rows.to_dense() - origin : rows.to_dense();
  const at::Tensor ones = x.new_ones({x.size(0), 1});
  return at::cat({x, ones, kind == Kernel::kRbf ? squared_lengths(x).unsqueeze(1) : ones}, 1);
}

// Each kernel is a function of one product, of b's [s, 1, ‖s‖²] with a row made from a's.
std::function<at::Tensor(const at::Tensor&)> KernelFunction::from(const at::Tensor& a) const {
  const at::Tensor x = a.slice(1, 0, -2);
  const at::Tensor one = a.slice(1, -2, -1);
  if (kind != Kernel::kRbf) {
    const bool linear = kind == Kernel::kLinear;
    const at::Tensor left = at::cat({linear ? x : gamma * x, one, 0 * one}, 1);
    return [=, power = linear ? 1 : degree](const at::Tensor& b) {
      return left.mm(b.t()).pow_(power);
    };
  }
  // In base 2, because LibTorch leaves exp to MKL, whose version for AMD's processors is slow.
  const at::Tensor left =
      at::cat({-2 * x, a.slice(1, -1), one}, 1).mul_(-gamma / std::numbers::ln2);
  // The floor keeps clear of subnormal numbers, which are a hundred times slower.
  return [=](const at::Tensor& b) { return left.mm(b.t()).clamp_(-86, 0).exp2_(); };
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
  put(weights_, weights.to(prepared_rows.options()));
  size_ = size;
}

at::Tensor Expansion::at_block(const at::Tensor& prepared_rows, int64_t start) const {
  const auto alike = kernel_.from(prepared_rows);
  at::Tensor sum = weights_.new_zeros({prepared_rows.size(0), weights_.size(1)});
  for (int64_t first = start; first < size_; first += tile(rows_)) {
    const auto part = [&](const at::Tensor& all) {
      return all.slice(0, first, std::min(size_, first + tile(rows_)));
    };
    sum.addmm_(alike(part(rows_)), part(weights_));
  }
  return sum;
}

at::Tensor Expansion::at_rows(const at::Tensor& rows) const {
  return in_blocks(rows, std::clamp<int64_t>(20'000'000 / rows.size(1), 1, tile(rows)),
                   [&](const at::Tensor& block) { return at_block(kernel_.prepare(block)); });
}

}  // namespace perceptron::detail
