#pragma once

#include <ATen/core/Tensor.h>

#include <functional>
#include <string_view>

// Operations on the rows of a matrix that is dense or CSR.
namespace perceptron::detail {

/// A [rows, features] CSR tensor over these three, without LibTorch's warning that CSR is in beta.
at::Tensor csr_matrix(const at::Tensor& offsets, const at::Tensor& columns,
                      const at::Tensor& values, int64_t features);

/// x[indices]. LibTorch's own `index_select` does not take CSR.
at::Tensor select_rows(const at::Tensor& x, const at::Tensor& indices);

/// `to_dense` for a CSR matrix on the CPU, several times as fast.
at::Tensor densified(const at::Tensor& x);

/// The columns in which a CSR matrix has an entry, in order, and the matrix of those alone.
std::pair<at::Tensor, at::Tensor> used_columns(const at::Tensor& x);

/// [N, channels, height, width] as [N, features], with the channel varying fastest.
inline at::Tensor as_flat_rows(const at::Tensor& images) {
  return images.permute({0, 2, 3, 1}).flatten(1);
}

/// Each row's ‖x‖².
at::Tensor squared_lengths(const at::Tensor& x);

/// Rows `first` to `last` − 1, sharing its values.
at::Tensor row_range(const at::Tensor& rows, int64_t first, int64_t last);

/// The rows of `a`, then those of `b`, which has the same layout.
at::Tensor join_rows(const at::Tensor& a, const at::Tensor& b);

/// All of `rows` indices, or `most` of them from all over.
at::Tensor even_sample(int64_t rows, int64_t most);

/// About `most` of the rows, evenly spaced.
at::Tensor sample_rows(const at::Tensor& rows, int64_t most);

/// The mean ‖x‖², from a sample.
double mean_squared_length(const at::Tensor& rows, std::string_view who);

/// How many rows go into one matrix product: on the CPU, few enough to stay in the cache.
inline int64_t tile_rows(const at::Tensor& rows) {
  return rows.is_cpu() ? 256 : 8192;
}

/// Applies `map` to `size` rows at a time, which bounds its memory, and joins the results.
at::Tensor in_blocks(const at::Tensor& rows, int64_t size,
                     const std::function<at::Tensor(const at::Tensor&)>& map);

}  // namespace perceptron::detail
