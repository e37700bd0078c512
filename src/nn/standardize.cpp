#include "perceptron/standardize.h"

#include <array>

#include "kernels/columns.h"
#include "nn/batch.h"
#include "solvers/checks.h"
#include "solvers/rows_view.h"

namespace perceptron {

StandardizeImpl::StandardizeImpl(const StandardizeOptions& options_) : options(options_) {
  StandardizeImpl::reset();
}

void StandardizeImpl::reset() {
  detail::check_positive(static_cast<double>(options.features()), "features", "Standardize");
  mean = register_buffer("mean", at::zeros({options.features()}));
  scale = register_buffer("scale", at::ones({options.features()}));
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the tensors' contents.
void StandardizeImpl::reset_parameters() {
  mean.zero_();
  scale.fill_(1);
}

void StandardizeImpl::pretty_print(std::ostream& stream) const {
  constexpr std::array kNames{"standard", "max-abs", "none"};
  stream << "perceptron::Standardize(features=" << options.features()
         << ", scaling=" << kNames.at(static_cast<size_t>(options.scaling())) << ")";
}

void StandardizeImpl::fit(const at::Tensor& x) {
  constexpr std::string_view kWho = "Standardize::fit";
  const at::Tensor rows = detail::as_rows(x, mean, kWho);
  TORCH_CHECK_VALUE(rows.size(0) > 0, kWho, ": the input has no rows.");
  if (options.scaling() == Scaling::kNone) return;

  const bool standard = options.scaling() == Scaling::kStandard;
  kernels::ColumnSummary summary = kernels::summarize_columns(detail::RowsView(rows, kWho).rows());
  const at::Tensor center = at::from_blob(summary.mean.data(), mean.sizes(), at::kDouble);
  const at::Tensor spread = at::from_blob((standard ? summary.deviation : summary.largest).data(),
                                          mean.sizes(), at::kDouble);
  detail::check_finite(center + spread, rows, kWho);
  mean.copy_(standard && !detail::is_sparse(rows) ? center : center.zero_());
  scale.copy_(spread);
  scale.masked_fill_(scale == 0, 1);
}

// NOLINTNEXTLINE(readability-make-member-function-const): Sequential needs a non-const forward.
at::Tensor StandardizeImpl::forward(const at::Tensor& x) {
  const at::Tensor rows = detail::as_rows(x, mean, "Standardize");
  if (!detail::is_sparse(rows) && (rows.requires_grad() || !rows.is_cpu())) {
    detail::check_finite(rows, rows, "Standardize");
    return ((rows - mean) / scale).reshape(x.sizes());
  }
  return transform_(detail::is_sparse(rows) ? rows.cpu().clone()
                                            : x.to(mean.scalar_type(), false, /*copy=*/true,
                                                   at::MemoryFormat::Contiguous));
}

at::Tensor StandardizeImpl::transform_(const at::Tensor& x) const {
  constexpr std::string_view kWho = "Standardize";
  const bool sparse = detail::is_sparse(x);
  const at::Tensor rows = detail::as_rows(x, mean, kWho);
  const at::Tensor values = sparse ? x.values() : x;
  TORCH_CHECK_VALUE(values.is_cpu() && values.is_contiguous() && x.dtype() == mean.dtype(), kWho,
                    ": scaling in place needs a contiguous CPU tensor of the module's dtype.");
  TORCH_CHECK_VALUE(!sparse || !mean.any().item<bool>(), kWho,
                    ": it was fitted on dense rows and centers them, so it needs dense input.");
  const detail::RowsView view(rows, kWho);
  const bool finite = AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "Standardize", [&] {
    return kernels::scale_columns(view.as<scalar_t>(), mean.cpu().const_data_ptr<scalar_t>(),
                                  scale.cpu().const_data_ptr<scalar_t>(),
                                  values.data_ptr<scalar_t>());
  });
  if (!finite) detail::fail_not_finite(rows, kWho);
  return x;
}

}  // namespace perceptron
