#pragma once

#include <torch/nn/pimpl.h>

#include "perceptron/layer.h"
#include "perceptron/scaling.h"

namespace perceptron {

struct StandardizeOptions {
  /* implicit */ StandardizeOptions(int64_t features) : features_(features) {}

  TORCH_ARG(int64_t, features);
  TORCH_ARG(Scaling, scaling) = Scaling::kStandard;
};

/// (x − mean) / scale, feature by feature; the identity until it is fitted. Sparse input stays
/// sparse, so it is divided by the scale but not centered.
class StandardizeImpl : public Layer<StandardizeImpl> {
 public:
  explicit StandardizeImpl(const StandardizeOptions& options_);

  void reset() override;
  void reset_parameters();
  void pretty_print(std::ostream& stream) const override;

  /// Measures [..., features] training rows. A constant feature gets the scale 1.
  void fit(const at::Tensor& x);

  at::Tensor forward(const at::Tensor& x);

  /// The same in place, for a contiguous CPU tensor too large to copy. Returns `x`.
  at::Tensor transform_(const at::Tensor& x) const;

  StandardizeOptions options;
  at::Tensor mean;   // [features]
  at::Tensor scale;  // [features]
};

TORCH_MODULE(Standardize);

}  // namespace perceptron
