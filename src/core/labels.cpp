#include "core/labels.h"

#include <ATen/Dispatch.h>
#include <ATen/ops/empty.h>

#include <algorithm>
#include <cmath>

#include "core/rows_view.h"

namespace perceptron::detail {
namespace {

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
  std::fill_n(signs, count * classes, -1);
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

at::Tensor to_signs(const at::Tensor& y, at::IntArrayRef batch, int64_t outputs,
                    std::string_view who) {
  TORCH_CHECK_VALUE(y.defined(), who, ": the labels are an undefined tensor.");
  std::vector<int64_t> full = batch.vec();
  full.push_back(outputs);
  const bool per_output = y.sizes() == at::IntArrayRef(full);
  TORCH_CHECK_VALUE(per_output || y.sizes() == batch, who, ": labels must have shape ", batch,
                    " or ", at::IntArrayRef(full), " to match the input, but got ", y.sizes(), ".");

  const at::Tensor labels = without_graph(y).cpu().contiguous();
  const int64_t rows = c10::multiply_integers(batch);
  at::Tensor signs = at::empty({rows, outputs}, at::kChar);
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

}  // namespace perceptron::detail
