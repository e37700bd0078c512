#include "perceptron/sign.h"

namespace perceptron {

at::Tensor sign(const at::Tensor& x, bool straight_through) {
  // at::sign would give 0 at 0 and for NaN. The floor is −1 or 0, and NaN stays NaN.
  at::Tensor signs = x.detach().clamp(-1, 0).floor_().mul_(2).add_(1);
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
