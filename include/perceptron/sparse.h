#pragma once

#include <ATen/core/Tensor.h>

namespace perceptron {

/// A [rows, features] CSR tensor over these three, without LibTorch's warning that CSR is in beta.
at::Tensor csr_matrix(const at::Tensor& offsets, const at::Tensor& columns,
                      const at::Tensor& values, int64_t features);

/// x[indices] for a dense or CSR matrix. LibTorch's own `index_select` does not take CSR.
at::Tensor select_rows(const at::Tensor& x, const at::Tensor& indices);

/// Each row's ‖x‖², for a dense or CSR matrix.
at::Tensor squared_lengths(const at::Tensor& x);

}  // namespace perceptron
