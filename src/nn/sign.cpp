#include "perceptron/sign.h"

#include <ATen/ATen.h>
#include <ATen/TensorSubclassLikeUtils.h>
#include <ATen/TracerMode.h>

#include "core/rows_view.h"
#include "simd/signs.h"

namespace perceptron {
namespace {

at::Tensor signs_of(const at::Tensor& x) {
  const bool traced = at::isTensorSubclassLike(x) || at::tracer::impl::is_dispatch_enabled();
  if (traced || !detail::suits_loops(x) || !x.is_non_overlapping_and_dense() || x.is_neg()) {
    // at::sign would give 0 at 0 and for NaN. The floor is −1 or 0, and NaN stays NaN.
    return x.detach().clamp(-1, 0).floor_().mul_(2).add_(1);
  }
  at::Tensor signs = at::empty_strided(x.sizes(), x.strides(), x.scalar_type());
  AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "sign", [&] {
    simd::take_signs(x.const_data_ptr<scalar_t>(), x.numel(), signs.data_ptr<scalar_t>());
  });
  return signs;
}

}  // namespace

at::Tensor sign(const at::Tensor& x, bool straight_through) {
  at::Tensor signs = signs_of(x);
  if (!straight_through) return signs;
  const at::Tensor ramp = x.clamp(-1, 1);
  return signs + (ramp - ramp.detach());  // Adds exactly zero, with the ramp's gradient.
}

void SignImpl::pretty_print(std::ostream& stream) const {
  stream << "perceptron::Sign(straight_through=" << std::boolalpha << options.straight_through()
         << ")";
}

// NOLINTNEXTLINE(readability-make-member-function-const): Sequential needs a non-const forward.
at::Tensor SignImpl::forward(const at::Tensor& x) {
  return perceptron::sign(x, options.straight_through());
}

}  // namespace perceptron
