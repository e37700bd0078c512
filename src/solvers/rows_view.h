#pragma once

#include <ATen/core/Tensor.h>

#include <string_view>

#include "kernels/rows.h"

namespace perceptron::detail {

inline bool is_sparse(const at::Tensor& x) {
  return x.layout() != at::kStrided;
}

inline at::Tensor without_graph(const at::Tensor& x) {
  return x.requires_grad() ? x.detach() : x;
}

/// A float or double matrix on the CPU, dense or CSR. Copies only what the kernels cannot read.
class RowsView {
 public:
  RowsView(const at::Tensor& x, std::string_view who);

  const kernels::AnyRows& rows() const { return rows_; }

  template <class T>
  const kernels::Rows<T>& as() const {
    return std::get<kernels::Rows<T>>(rows_);
  }

 private:
  at::Tensor values_, offsets_, columns_;
  kernels::AnyRows rows_;
};

}  // namespace perceptron::detail
