#include "nn/expansion.h"

#include <ATen/ATen.h>

#include <numbers>

#include "nn/row_subsets.h"
#include "perceptron/sparse.h"

namespace perceptron::detail {

at::Tensor KernelFunction::prepare(const at::Tensor& rows) const {
  const at::Tensor ones = at::ones({rows.size(0), 1}, rows.options().layout(at::kStrided));
  if (kind != Kernel::kRbf) return at::cat({rows.to_dense(), ones}, 1);
  const at::Tensor x = rows.to_dense() - origin;
  return at::cat({x, ones, squared_lengths(x).unsqueeze(1)}, 1);
}

at::Tensor KernelFunction::left_factor(const at::Tensor& prepared_rows) const {
  if (kind == Kernel::kLinear) return prepared_rows;
  const int64_t features = origin.size(1);
  const at::Tensor x = prepared_rows.narrow(1, 0, features);
  const at::Tensor ones = prepared_rows.narrow(1, features, 1);
  if (kind == Kernel::kPolynomial) return at::cat({gamma * x, ones}, 1);
  // −γ‖x − s‖² in base 2, because LibTorch leaves exp to MKL, which is slow on AMD's processors.
  const at::Tensor lengths = prepared_rows.narrow(1, features + 1, 1);
  return at::cat({-2 * x, lengths, ones}, 1).mul_(-gamma / std::numbers::ln2);
}

at::Tensor KernelFunction::between(const at::Tensor& left, const at::Tensor& prepared_rows) const {
  at::Tensor products = left.mm(prepared_rows.t());
  if (kind == Kernel::kLinear) return products;
  if (kind == Kernel::kPolynomial) return products.pow_(degree);
  // The floor keeps clear of subnormal numbers, which are a hundred times slower.
  return products.clamp_(-86, 0).exp2_();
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
  const at::Tensor left = kernel_.left_factor(prepared_rows);
  at::Tensor sum = weights_.new_zeros({prepared_rows.size(0), weights_.size(1)});
  for (int64_t first = start; first < size_; first += tile_rows(rows_)) {
    const auto part = [&](const at::Tensor& all) {
      return all.slice(0, first, std::min(size_, first + tile_rows(rows_)));
    };
    sum.addmm_(kernel_.between(left, part(rows_)), part(weights_));
  }
  return sum;
}

at::Tensor Expansion::at_rows(const at::Tensor& rows) const {
  return in_blocks(rows, std::clamp<int64_t>(20'000'000 / rows.size(1), 1, tile_rows(rows)),
                   [&](const at::Tensor& block) { return at_block(kernel_.prepare(block)); });
}

}  // namespace perceptron::detail
