#pragma once

#include "core/batch.h"
#include "perceptron/perceptron_layer.h"
#include "simd/pass.h"

namespace perceptron::detail {

/// The tensors of a linear module that training writes to.
struct LinearState {
  LinearClassifier& model;                  // whose weights predict
  at::Tensor running_weight, running_bias;  // what learns; the model's own in the plain variant
  at::Tensor counters;
};

/// See simd::Pass for what the numbers mean.
struct StepRule {
  simd::Loss loss = simd::Loss::kPerceptron;
  Variant variant = Variant::kPlain;
  double rate = 1;
  double threshold = 0;
  double decay = 0;
  double bias_share = 1;
};

/// Runs the compiled row-by-row pass, epoch after epoch, on the CPU and on a copy of the state.
History train_linear(const LinearState& state, const Batch& batch, const StepRule& rule,
                     const FitOptions& options, std::string_view who);

}  // namespace perceptron::detail
