#include "core/matrix.h"

#include <ATen/ATen.h>

#include "core/checks.h"
#include "core/rows_view.h"

namespace perceptron::detail {

at::Tensor csr_matrix(const at::Tensor& offsets, const at::Tensor& columns,
                      const at::Tensor& values, int64_t features) {
  struct Silence : c10::WarningHandler {
    void process(const c10::Warning& /*warning*/) override {}
  } silence;
  const c10::WarningUtils::WarningHandlerGuard guard(&silence);
  return at::_sparse_csr_tensor_unsafe(offsets, columns, values, {offsets.numel() - 1, features},
                                       values.options().layout(at::kSparseCsr));
}

at::Tensor select_rows(const at::Tensor& x, const at::Tensor& indices) {
  const at::Tensor rows = indices.to(x.device());
  if (!is_sparse(x)) return x.index_select(0, rows);
  const at::Tensor starts = x.crow_indices().index_select(0, rows);
  const at::Tensor ends = x.crow_indices().index_select(0, rows + 1);
  const at::Tensor lengths = ends - starts;
  const at::Tensor offsets = at::constant_pad_nd(lengths.cumsum(0, lengths.scalar_type()), {1, 0});
  at::Tensor entries = (starts - offsets.slice(0, 0, -1)).repeat_interleave(lengths);
  entries += at::arange(entries.numel(), entries.options());
  return csr_matrix(offsets, x.col_indices().index_select(0, entries),
                    x.values().index_select(0, entries), x.size(1));
}

at::Tensor densified(const at::Tensor& x) {
  const RowsView view(x, "densified");
  at::Tensor dense = at::zeros(x.sizes(), x.scalar_type());
  AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "densified", [&] {
    const simd::Rows<scalar_t>& rows = view.as<scalar_t>();
    scalar_t* const to = dense.data_ptr<scalar_t>();
    for (int64_t i = 0; i < rows.count; ++i) {
      for (int64_t e = rows.offsets[i]; e < rows.offsets[i + 1]; ++e)
        to[i * rows.features + rows.columns[e]] = rows.values[e];
    }
  });
  return dense;
}

std::pair<at::Tensor, at::Tensor> used_columns(const at::Tensor& x) {
  const auto [columns, places] =
      at::_unique(x.col_indices(), /*sorted=*/true, /*return_inverse=*/true);
  return {columns.to(at::kLong),
          csr_matrix(x.crow_indices(), places.to(columns.dtype()), x.values(), columns.numel())};
}

at::Tensor squared_lengths(const at::Tensor& x) {
  if (!is_sparse(x)) return at::linalg_vector_norm(x, 2, {-1}).square();
  return at::segment_reduce(x.values().square(), "sum", {}, {}, x.crow_indices(), /*axis=*/0,
                            /*unsafe=*/true);
}

at::Tensor row_range(const at::Tensor& rows, int64_t first, int64_t last) {
  if (!is_sparse(rows)) return rows.slice(0, first, last);
  const at::Tensor offsets = rows.crow_indices().slice(0, first, last + 1);
  const auto begin = offsets[0].item<int64_t>();
  const auto end = offsets[-1].item<int64_t>();
  return csr_matrix(offsets - begin, rows.col_indices().slice(0, begin, end),
                    rows.values().slice(0, begin, end), rows.size(1));
}

at::Tensor join_rows(const at::Tensor& a, const at::Tensor& b) {
  if (!is_sparse(a)) return at::cat({a, b});
  return csr_matrix(at::cat({a.crow_indices(), b.crow_indices().slice(0, 1) + a._nnz()}),
                    at::cat({a.col_indices(), b.col_indices()}), at::cat({a.values(), b.values()}),
                    a.size(1));
}

at::Tensor even_sample(int64_t rows, int64_t most) {
  // Not every n-th row, which would pick one class of two that alternate.
  if (rows <= most) return at::arange(rows);
  return at::arange(most, at::kDouble).mul_(0.6180339887498949).frac_().mul_(rows).to(at::kLong);
}

at::Tensor sample_rows(const at::Tensor& rows, int64_t most) {
  const int64_t every = (1 + rows.size(0) / most) | 1;  // odd, in case two classes alternate
  return is_sparse(rows) ? select_rows(rows, at::arange(0, rows.size(0), every))
                         : rows.slice(0, 0, rows.size(0), every);
}

double mean_squared_length(const at::Tensor& rows, std::string_view who) {
  const at::Tensor mean = squared_lengths(sample_rows(rows, 1024)).mean();
  check_finite(mean, rows, who);
  return mean.item<double>();
}

at::Tensor in_blocks(const at::Tensor& rows, int64_t size,
                     const std::function<at::Tensor(const at::Tensor&)>& map) {
  if (rows.size(0) <= size) return map(rows);
  at::Tensor all;  // Made once: small results between the large temporaries would pin the heap.
  for (int64_t first = 0; first < rows.size(0); first += size) {
    const int64_t last = std::min(rows.size(0), first + size);
    const at::Tensor result = map(row_range(rows, first, last));
    if (first == 0) all = result.new_empty({rows.size(0), result.size(1)});
    all.slice(0, first, last) = result;
  }
  return all;
}

}  // namespace perceptron::detail
