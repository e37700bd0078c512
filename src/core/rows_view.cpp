#include "core/rows_view.h"

#include <ATen/Dispatch.h>

#include <limits>

namespace perceptron::detail {
namespace {

constexpr int64_t kMaxIndex = std::numeric_limits<int32_t>::max();

// LibTorch builds a CSR tensor without looking at its indices, and our loops write through them.
template <class Index>
bool well_formed(const Index* offsets, const Index* columns, int64_t rows, int64_t features,
                 int64_t stored) {
  const auto row_is_good = [=](int64_t first, int64_t last) {
    if (first < 0 || last < first || last > stored) return false;
    if (last == first) return true;
    int unordered = columns[first] < 0 || columns[last - 1] >= features;
    for (int64_t j = first + 1; j < last; ++j) unordered |= columns[j] <= columns[j - 1];
    return unordered == 0;
  };
  bool good = offsets[0] == 0 && offsets[rows] == stored;
#pragma omp parallel for reduction(&& : good) if (stored > 100000)
  for (int64_t i = 0; i < rows; ++i) good = good && row_is_good(offsets[i], offsets[i + 1]);
  return good;
}

}  // namespace

RowsView::RowsView(const at::Tensor& x, std::string_view who) {
  TORCH_CHECK_VALUE(x.size(0) <= kMaxIndex && x.size(1) <= kMaxIndex, who,
                    ": at most 2^31 - 1 rows and features are supported, but got ", x.sizes(), ".");
  if (is_sparse(x)) {
    const at::Tensor csr = without_graph(x).cpu().to_sparse_csr();
    values_ = csr.values().contiguous();
    offsets_ = csr.crow_indices().contiguous();
    columns_ = csr.col_indices().contiguous();
    const int64_t stored = values_.numel();
    const bool sized =
        stored <= kMaxIndex && columns_.numel() == stored && offsets_.numel() == x.size(0) + 1;
    const bool valid =
        sized && AT_DISPATCH_INDEX_TYPES(offsets_.scalar_type(), "RowsView", [&] {
          return well_formed(offsets_.const_data_ptr<index_t>(), columns_.const_data_ptr<index_t>(),
                             x.size(0), x.size(1), stored);
        });
    TORCH_CHECK_VALUE(valid, who, ": sparse input needs under 2^31 entries, and in each row ",
                      "column indices that increase and stay below ", x.size(1),
                      ". To sort them, build it as a COO tensor and call coalesce().");
    offsets_ = offsets_.to(at::kInt);
    columns_ = columns_.to(at::kInt);
  } else {
    values_ = without_graph(x).cpu().contiguous();
  }
  if (values_.scalar_type() != at::kFloat) values_ = values_.to(at::kDouble);
  AT_DISPATCH_FLOATING_TYPES(values_.scalar_type(), "RowsView", [&] {
    rows_ = simd::Rows<scalar_t>{
        .values = values_.const_data_ptr<scalar_t>(),
        .offsets = offsets_.defined() ? offsets_.const_data_ptr<int32_t>() : nullptr,
        .columns = columns_.defined() ? columns_.const_data_ptr<int32_t>() : nullptr,
        .count = x.size(0),
        .features = x.size(1)};
  });
}

}  // namespace perceptron::detail
