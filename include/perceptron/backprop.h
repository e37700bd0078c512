#pragma once

#include "perceptron/multilayer.h"

namespace perceptron {

/// The shape is given as for MultilayerPerceptron.
struct BackpropNetworkOptions {
  /* implicit */ BackpropNetworkOptions(int64_t in_features, int64_t out_features = 1)
      : in_features_(in_features), out_features_(out_features) {}

  TORCH_ARG(int64_t, in_features);
  TORCH_ARG(int64_t, out_features);
  TORCH_ARG(std::vector<int64_t>, convolutions);
  TORCH_ARG(std::vector<int64_t>, image);
  TORCH_ARG(std::vector<int64_t>, hidden) = MultilayerPerceptronOptions(1).hidden();
  /// Adam's first rate, which decays linearly to zero.
  TORCH_ARG(double, lr) = 0.003;
  /// Decoupled, as in AdamW (Loshchilov and Hutter, 2019).
  TORCH_ARG(double, weight_decay) = 0.1;
  TORCH_ARG(int64_t, batch_size) = MultilayerPerceptronOptions(1).batch_size();
  TORCH_ARG(std::optional<uint64_t>, init_seed);
};

/// The baseline for a sign network: the same layers with ReLU between them, trained on the
/// cross-entropy by autograd and Adam. Adam's state is among its buffers, so a run can be resumed.
class BackpropNetworkImpl : public Layer<BackpropNetworkImpl>, public Classifier {
 public:
  explicit BackpropNetworkImpl(int64_t in_features, int64_t out_features = 1)
      : BackpropNetworkImpl(BackpropNetworkOptions(in_features, out_features)) {}
  explicit BackpropNetworkImpl(BackpropNetworkOptions options_);

  void reset() override;
  void reset_parameters();
  void pretty_print(std::ostream& stream) const override;

  at::Tensor decision_function(const at::Tensor& x) const override;
  History fit(const at::Tensor& x, const at::Tensor& y, const FitOptions& fit = {}) override;

  BackpropNetworkOptions options;

  SignLayers layers;
  std::vector<at::Tensor> first_moments, second_moments;  // for each parameter
  at::Tensor counters;  // int64 [2]: the rows seen, and the epochs run
  at::Tensor steps;     // int64 [1]
};

TORCH_MODULE(BackpropNetwork);

}  // namespace perceptron
