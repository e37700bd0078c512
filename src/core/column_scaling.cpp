#include "core/column_scaling.h"

#include <ATen/ATen.h>

#include "core/checks.h"
#include "core/rows_view.h"
#include "simd/columns.h"

namespace perceptron::detail {

std::pair<at::Tensor, at::Tensor> fit_scaling(const at::Tensor& rows, Scaling scaling,
                                              std::string_view who) {
  TORCH_CHECK_VALUE(rows.size(0) > 0, who, ": the input has no rows.");
  const at::Tensor zeros = at::zeros({rows.size(1)}, rows.scalar_type());
  if (scaling == Scaling::kNone) return {zeros, zeros + 1};

  const bool standard = scaling == Scaling::kStandard;
  const simd::ColumnSummary summary = simd::summarize_columns(RowsView(rows, who).rows());
  const at::Tensor mean = at::tensor(summary.mean, at::kDouble).to(rows.scalar_type());
  const at::Tensor scale = at::tensor(standard ? summary.deviation : summary.largest, at::kDouble)
                               .to(rows.scalar_type());
  check_finite(mean + scale, rows, who);
  return {standard && !is_sparse(rows) ? mean : zeros, scale.masked_fill_(scale == 0, 1)};
}

void scale_in_place(const at::Tensor& rows, const at::Tensor& mean, const at::Tensor& scale,
                    std::string_view who) {
  TORCH_CHECK_VALUE(!is_sparse(rows) || !mean.any().item<bool>(), who,
                    ": it was fitted on dense rows and centers them, so it needs dense input.");
  const RowsView view(rows, who);
  const at::Tensor values = is_sparse(rows) ? rows.values() : rows;
  mark_changed(rows);
  const bool finite = AT_DISPATCH_FLOATING_TYPES(rows.scalar_type(), "scale_in_place", [&] {
    return simd::scale_columns(view.as<scalar_t>(), mean.cpu().const_data_ptr<scalar_t>(),
                               scale.cpu().const_data_ptr<scalar_t>(), values.data_ptr<scalar_t>());
  });
  if (!finite) fail_not_finite(rows, who);
}

}  // namespace perceptron::detail
