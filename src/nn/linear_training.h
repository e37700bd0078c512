#pragma once

#include "kernels/pass.h"
#include "nn/batch.h"
#include "perceptron/perceptron_layer.h"

namespace perceptron::detail {

/// The tensors of a linear module that training writes to.
struct LinearState {
  at::Tensor weight, bias;                  // what predicts
  at::Tensor running_weight, running_bias;  // what learns; the same two in the plain variant
  at::Tensor counters;
};

/// See kernels::Pass for what the numbers mean.
struct StepRule {
  kernels::Loss loss = kernels::Loss::kPerceptron;
  Variant variant = Variant::kPlain;
  double rate = 1;
  double threshold = 0;
  double decay = 0;
  double bias_share = 1;
};

/// Runs the row-by-row kernel, epoch after epoch, on the CPU and on a copy of the state. The state
/// itself, on whichever device, is written only once all has gone well.
History train_linear(const LinearState& state, const Batch& batch, const StepRule& rule,
                     const FitOptions& options, std::string_view who);

}  // namespace perceptron::detail
