#include "perceptron/sign.h"

#include "solvers/checks.h"

namespace perceptron {

at::Tensor sign(const at::Tensor& x, bool straight_through) {
  // at::sign would give 0 at 0. Comparing in place keeps the dtype, and is several times faster.
  at::Tensor signs = x.detach().clone().ge_(0).mul_(2).sub_(1);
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
  detail::check_finite(x, at::atleast_1d(x), "Sign");
  return perceptron::sign(x, options.straight_through());
}

}  // namespace perceptron
