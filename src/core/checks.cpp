#include "core/checks.h"

#include <cmath>

#include "core/rows_view.h"
#include "perceptron/error.h"

namespace perceptron::detail {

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
  // On a few values, a loop is quicker than any operator.
  constexpr int64_t kFewValues = 4096;
  if (result.is_cpu() && result.scalar_type() == at::kFloat && result.numel() <= kFewValues &&
      result.is_contiguous()) {
    const float* const values = result.const_data_ptr<float>();
    float zero = 0;
#pragma omp simd reduction(+ : zero)
    for (int64_t i = 0; i < result.numel(); ++i) zero += 0 * values[i];
    if (zero == 0) return;
  }
  // A finite sum settles it in one quick pass. Only one that overflows needs the closer look.
  if (std::isfinite(result.detach().sum().item<double>())) return;
  if (!result.isfinite().all().item<bool>()) fail_not_finite(x, who);
}

void check_weight_count(int64_t features, int64_t units) {
  if (units <= kMostWeights / std::max<int64_t>(1, features)) return;
  throw Error(c10::str(features, " features times ", units, " classes is over the limit of ",
                       "500,000,000 weights. Renumber the features, or hash them into fewer."));
}

void check_positive(double value, std::string_view name, std::string_view who) {
  TORCH_CHECK_VALUE(value > 0 && std::isfinite(value), who, ": ", name,
                    " must be positive and finite, but got ", value, ".");
}

}  // namespace perceptron::detail
