#include "nn/kernel/expansion.h"

#include <ATen/ATen.h>

#include <numbers>

#include "core/matrix.h"
#include "core/products.h"
#include "core/rows_view.h"

namespace perceptron::detail {

at::Tensor KernelFunction::laid_out(const at::Tensor& rows) const {
  if (origin.defined()) return rows.to_dense();
  if (is_sparse(rows)) return rows;
  const std::vector<at::Tensor> places = rows.nonzero().t().contiguous().unbind();
  return csr_matrix(at::_convert_indices_from_coo_to_csr(places[0], rows.size(0)), places[1],
                    rows.index({places[0], places[1]}), rows.size(1));
}

at::Tensor KernelFunction::prepare(const at::Tensor& rows) const {
  return kind == Kernel::kRbf && origin.defined() ? laid_out(rows) - origin : laid_out(rows);
}

at::Tensor KernelFunction::between(const at::Tensor& a, const at::Tensor& b) const {
  const at::Tensor products = row_products(a, b, "KernelPerceptron");
  if (kind == Kernel::kLinear) return products.add_(1);
  if (kind == Kernel::kPolynomial) return products.mul_(gamma).add_(1).pow_(degree);
  // In base 2, because LibTorch leaves exp to MKL, which is slow on AMD's processors. The floor
  // keeps clear of subnormal numbers, which are a hundred times slower.
  const at::Tensor rate = gamma / -std::numbers::ln2;
  return at::add((squared_lengths(a) * rate).unsqueeze(1), squared_lengths(b) * rate)
      .addcmul_(products, rate, -2)
      .clamp_(-86, 0)
      .exp2_();
}

int64_t Expansion::stored_values() const {
  return is_sparse(rows_) ? rows_._nnz() : size_ * rows_.size(1);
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
  if (is_sparse(prepared_rows)) {
    rows_ = size_ == 0 ? prepared_rows : join_rows(rows_, prepared_rows);
  } else {
    put(rows_, prepared_rows);
  }
  put(weights_, weights.to(prepared_rows.device(), prepared_rows.scalar_type()));
  size_ = size;
}

at::Tensor Expansion::at_block(const at::Tensor& prepared_rows, int64_t start) const {
  at::Tensor sum = weights_.new_zeros({prepared_rows.size(0), weights_.size(1)});
  for (int64_t first = start; first < size_; first += tile_rows(rows_)) {
    const int64_t last = std::min(size_, first + tile_rows(rows_));
    sum.addmm_(kernel_.between(prepared_rows, row_range(rows_, first, last)),
               weights_.slice(0, first, last));
  }
  return sum;
}

at::Tensor Expansion::at_rows(const at::Tensor& rows) const {
  const int64_t affordable = is_sparse(rows_) ? rows.size(0) : 20'000'000 / rows.size(1);
  return in_blocks(rows, std::clamp<int64_t>(affordable, 1, tile_rows(rows)),
                   [&](const at::Tensor& block) { return at_block(kernel_.prepare(block)); });
}

}  // namespace perceptron::detail
