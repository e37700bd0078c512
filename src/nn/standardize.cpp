#include "perceptron/standardize.h"

#include "core/batch.h"
#include "core/checks.h"
#include "core/column_scaling.h"
#include "core/modes.h"
#include "core/rows_view.h"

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
  const detail::TrainingMode mode(mean);
  mean.zero_();
  scale.fill_(1);
}

void StandardizeImpl::pretty_print(std::ostream& stream) const {
  stream << "perceptron::Standardize(features=" << options.features()
         << ", scaling=" << name_of(options.scaling()) << ")";
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the tensors' contents.
void StandardizeImpl::fit(const at::Tensor& x) {
  constexpr std::string_view kWho = "Standardize::fit";
  const detail::TrainingMode mode(mean);
  const auto fitted = detail::fit_scaling(detail::as_rows(x, mean, kWho), options.scaling(), kWho);
  mean.copy_(fitted.first);
  scale.copy_(fitted.second);
}

// NOLINTNEXTLINE(readability-make-member-function-const): Sequential needs a non-const forward.
at::Tensor StandardizeImpl::forward(const at::Tensor& x) {
  const at::Tensor input = detail::as_input(x, mean, "Standardize");
  return detail::is_sparse(input) ? transform_(input.cpu().clone()) : (input - mean).div_(scale);
}

at::Tensor StandardizeImpl::transform_(const at::Tensor& x) const {
  constexpr std::string_view kWho = "Standardize";
  TORCH_CHECK_VALUE(!x.requires_grad(), kWho, ": scaling in place, or of sparse rows, has no ",
                    "gradient. Detach the input, or give `forward` dense rows.");
  const detail::TrainingMode mode(x);
  const at::Tensor values = detail::is_sparse(x) ? x.values() : x;
  TORCH_CHECK_VALUE(
      values.is_cpu() && values.is_contiguous() && x.dtype() == mean.dtype() &&
          (x.layout() == at::kStrided || x.layout() == at::kSparseCsr),
      kWho,
      ": scaling in place needs a contiguous or CSR tensor on the CPU, of the module's dtype.");
  detail::scale_in_place(detail::as_rows(x, mean, kWho), mean, scale, kWho);
  return x;
}

}  // namespace perceptron
