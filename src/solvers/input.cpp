#include "solvers/input.h"

#include <ATen/Dispatch.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/full.h>

#include <cmath>
#include <limits>

namespace perceptron::detail {
namespace {

constexpr int64_t kMaxIndex = std::numeric_limits<int32_t>::max();

// LibTorch builds a CSR tensor without looking at its indices, and the kernels write through them.
template <class Index>
bool well_formed(const Index* offsets, const Index* columns, int64_t rows, int64_t features,
                 int64_t stored) {
  if (offsets[0] != 0 || offsets[rows] != stored) return false;
  for (int64_t i = 0; i < rows; ++i) {
    const int64_t first = offsets[i];
    const int64_t last = offsets[i + 1];
    if (last < first || last > stored) return false;
    if (last == first) continue;
    int unordered = columns[first] < 0 || columns[last - 1] >= features;
    for (int64_t j = first + 1; j < last; ++j) unordered |= columns[j] <= columns[j - 1];
    if (unordered != 0) return false;
  }
  return true;
}

template <class T>
void binary_signs(const T* labels, int64_t count, int8_t* signs, std::string_view who) {
  int zero = 0;
  int minus = 0;
  int other = 0;
  for (int64_t i = 0; i < count; ++i) {
    const auto label = static_cast<float>(labels[i]);
    signs[i] = label > 0 ? 1 : -1;
    zero |= label == 0;
    minus |= label == -1;
    other |= (label != 0) & (std::abs(label) != 1);
  }
  for (int64_t i = 0; other != 0; ++i) {
    const auto label = static_cast<float>(labels[i]);
    TORCH_CHECK_VALUE(label == 0 || std::abs(label) == 1, who,
                      ": labels must be ±1, 0/1 or bool, but label ", i, " is ", label,
                      ". For K > 2 classes, use K outputs.");
  }
  TORCH_CHECK_VALUE(zero == 0 || minus == 0, who,
                    ": labels must be ±1 or 0/1, but both -1 and 0 occur.");
}

template <class T>
void class_signs(const T* labels, int64_t count, int64_t classes, int8_t* signs,
                 std::string_view who) {
  for (int64_t i = 0; i < count; ++i) {
    const auto label = static_cast<double>(labels[i]);
    TORCH_CHECK_VALUE(
        label >= 0 && label < static_cast<double>(classes) && label == std::floor(label), who,
        ": labels must be class indices from 0 to ", classes - 1, ", but label ", i, " is ", label,
        ".");
    signs[i * classes + static_cast<int64_t>(label)] = 1;
  }
}

}  // namespace

RowsView::RowsView(const at::Tensor& x, std::string_view who) {
  TORCH_CHECK_VALUE(x.size(0) <= kMaxIndex && x.size(1) <= kMaxIndex, who,
                    ": at most 2^31 - 1 rows and features are supported, but got ", x.sizes(), ".");
  if (is_sparse(x)) {
    const at::Tensor csr = x.detach().cpu().to_sparse_csr();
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
                      "column indices that increase and stay below ", x.size(1), ".");
    offsets_ = offsets_.to(at::kInt);
    columns_ = columns_.to(at::kInt);
  } else {
    values_ = x.detach().cpu().contiguous();
  }
  if (values_.scalar_type() != at::kFloat) values_ = values_.to(at::kDouble);
  AT_DISPATCH_FLOATING_TYPES(values_.scalar_type(), "RowsView", [&] {
    rows_ = kernels::Rows<scalar_t>{
        .values = values_.const_data_ptr<scalar_t>(),
        .offsets = offsets_.defined() ? offsets_.const_data_ptr<int32_t>() : nullptr,
        .columns = columns_.defined() ? columns_.const_data_ptr<int32_t>() : nullptr,
        .count = x.size(0),
        .features = x.size(1)};
  });
}

at::Tensor to_signs(const at::Tensor& y, at::IntArrayRef batch, int64_t outputs,
                    std::string_view who) {
  TORCH_CHECK_VALUE(y.defined(), who, ": the labels are an undefined tensor.");
  std::vector<int64_t> full = batch.vec();
  full.push_back(outputs);
  const bool per_output = y.sizes() == at::IntArrayRef(full);
  TORCH_CHECK_VALUE(per_output || y.sizes() == batch, who, ": labels must have shape ", batch,
                    " or ", at::IntArrayRef(full), " to match the input, but got ", y.sizes(), ".");

  const at::Tensor labels = y.detach().cpu().contiguous();
  const int64_t rows = c10::multiply_integers(batch);
  at::Tensor signs = at::full({rows, outputs}, -1, at::kChar);
  AT_DISPATCH_ALL_TYPES_AND(at::kBool, labels.scalar_type(), "labels", [&] {
    const auto* from = labels.const_data_ptr<scalar_t>();
    auto* to = signs.data_ptr<int8_t>();
    if (per_output || outputs == 1) {
      binary_signs(from, rows * outputs, to, who);
    } else {
      class_signs(from, rows, outputs, to, who);
    }
  });
  return signs;
}

at::Tensor to_row_weights(const at::Tensor& weights, int64_t rows, at::ScalarType dtype,
                          std::string_view who) {
  if (!weights.defined()) return weights;
  TORCH_CHECK_VALUE(weights.numel() == rows, who, ": expected ", rows, " row weights, but got ",
                    weights.sizes(), ".");
  TORCH_CHECK_VALUE(weights.gt(0).logical_and(weights.isfinite()).all().item<bool>(), who,
                    ": row weights must be positive and finite.");
  return weights.detach().to(at::kCPU, dtype).reshape({rows}).contiguous();
}

void fail_not_finite(const at::Tensor& x, std::string_view who) {
  const bool sparse = is_sparse(x);
  const at::Tensor entries = sparse ? x.to_sparse().coalesce() : x.reshape({-1, x.size(-1)});
  const at::Tensor values = sparse ? entries.values() : entries.flatten();
  const at::Tensor bad = values.isfinite().logical_not();
  TORCH_CHECK_VALUE(bad.any().item<bool>(), who, ": the input is finite, but the result is NaN ",
                    "or infinite. Scale the features, or lower the learning rate.");
  const auto at = bad.to(at::kByte).argmax().item<int64_t>();
  const int64_t row = sparse ? entries.indices()[0][at].item<int64_t>() : at / x.size(-1);
  const int64_t column = sparse ? entries.indices()[1][at].item<int64_t>() : at % x.size(-1);
  C10_THROW_ERROR(ValueError,
                  c10::str(who, ": the input must be finite, but row ", row, ", feature ", column,
                           " is ", std::isnan(values[at].item<double>()) ? "NaN." : "infinite."));
}

void check_finite(const at::Tensor& result, const at::Tensor& x, std::string_view who) {
  if (is_sparse(result)) {
    const RowsView with_checked_indices(result, who);
    check_finite(result.values(), x, who);
    return;
  }
  // A finite sum settles it in one quick pass. Only one that overflows needs the closer look.
  if (std::isfinite(result.detach().sum().item<double>())) return;
  if (!result.isfinite().all().item<bool>()) fail_not_finite(x, who);
}

void check_positive(double value, std::string_view name, std::string_view who) {
  TORCH_CHECK_VALUE(value > 0 && std::isfinite(value), who, ": ", name,
                    " must be positive and finite, but got ", value, ".");
}

}  // namespace perceptron::detail
