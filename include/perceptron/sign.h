#pragma once

#include <torch/nn/pimpl.h>

#include "perceptron/layer.h"

namespace perceptron {

/// −1 where x < 0, +1 where x ≥ 0, and NaN for NaN. With `straight_through`, the gradient passes
/// unchanged where |x| ≤ 1 and is zero elsewhere; without, the result is outside the autograd
/// graph.
at::Tensor sign(const at::Tensor& x, bool straight_through = false);

struct SignOptions {
  TORCH_ARG(bool, straight_through) = false;
};

class SignImpl : public Layer<SignImpl> {
 public:
  explicit SignImpl(const SignOptions& options_ = {}) : options(options_) {}

  void reset() override {}
  void pretty_print(std::ostream& stream) const override;
  at::Tensor forward(const at::Tensor& x);

  SignOptions options;
};

TORCH_MODULE(Sign);

}  // namespace perceptron
