#include "perceptron/sparse.h"

#include <ATen/ATen.h>

#include "solvers/rows_view.h"

namespace perceptron {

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
  if (!detail::is_sparse(x)) return x.index_select(0, rows);
  const at::Tensor starts = x.crow_indices().index_select(0, rows);
  const at::Tensor ends = x.crow_indices().index_select(0, rows + 1);
  const at::Tensor lengths = ends - starts;
  const at::Tensor offsets = at::constant_pad_nd(lengths.cumsum(0, lengths.scalar_type()), {1, 0});
  at::Tensor entries = (starts - offsets.slice(0, 0, -1)).repeat_interleave(lengths);
  entries += at::arange(entries.numel(), entries.options());
  return csr_matrix(offsets, x.col_indices().index_select(0, entries),
                    x.values().index_select(0, entries), x.size(1));
}

at::Tensor squared_lengths(const at::Tensor& x) {
  if (!detail::is_sparse(x)) return at::linalg_vector_norm(x, 2, {-1}).square_();
  return at::segment_reduce(x.values().square(), "sum", {}, {}, x.crow_indices(), /*axis=*/0,
                            /*unsafe=*/true);
}

}  // namespace perceptron
