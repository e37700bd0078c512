#pragma once

#include <ATen/core/Tensor.h>

#include <string_view>

#include "simd/rows.h"

namespace perceptron::detail {

inline bool is_sparse(const at::Tensor& x) {
  return x.layout() != at::kStrided;
}

/// Whether the loops in simd/ can work on such a tensor.
inline bool suits_loops(const at::Tensor& x) {
  return x.is_cpu() && !is_sparse(x) &&
         (x.scalar_type() == at::kFloat || x.scalar_type() == at::kDouble);
}

inline at::Tensor without_graph(const at::Tensor& x) {
  return x.requires_grad() ? x.detach() : x;
}

/// Comes before a write through `data_ptr`, and tells autograd of it as an in-place operation
/// would.
inline void mark_changed(const at::Tensor& x) {
  x.unsafeGetTensorImpl()->bump_version();
}

/// A float or double matrix on the CPU, dense or CSR. Copies only what the loops in simd/ cannot
/// read.
class RowsView {
 public:
  RowsView(const at::Tensor& x, std::string_view who);

  const simd::AnyRows& rows() const { return rows_; }

  template <class T>
  const simd::Rows<T>& as() const {
    return std::get<simd::Rows<T>>(rows_);
  }

 private:
  at::Tensor values_, offsets_, columns_;
  simd::AnyRows rows_;
};

}  // namespace perceptron::detail
