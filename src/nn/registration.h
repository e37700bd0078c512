#pragma once

#include <torch/nn/module.h>

#include <string_view>

#include "perceptron/classifier.h"

namespace perceptron::detail {

constexpr int64_t kSteps = 0;  // the entries of a module's `counters`
constexpr int64_t kEpochs = 1;

/// Registers zero weights that autograd leaves alone.
void register_weights(torch::nn::Module& module, LinearClassifier& model, int64_t in_features,
                      int64_t out_features, std::string_view who);

at::Tensor register_counters(torch::nn::Module& module);

}  // namespace perceptron::detail
