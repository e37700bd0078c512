#pragma once

#include <memory>
#include <vector>

#include "perceptron/perceptron_layer.h"
#include "perceptron/rules.h"

namespace perceptron {

/// Each must be a torch::nn::Module too, such as `Perceptron(2, 8).ptr()`.
using SignLayers = std::vector<std::shared_ptr<SignLayer>>;

struct MultilayerPerceptronOptions {
  /* implicit */ MultilayerPerceptronOptions(int64_t in_features, int64_t out_features = 1)
      : in_features_(in_features), out_features_(out_features) {}

  TORCH_ARG(int64_t, in_features);
  TORCH_ARG(int64_t, out_features);
  /// The channels of the ConvPerceptron layers, which come first.
  TORCH_ARG(std::vector<int64_t>, convolutions);
  /// For those, a row's {height, width} or {height, width, channels}.
  TORCH_ARG(std::vector<int64_t>, image);
  /// The widths of the dense hidden layers.
  TORCH_ARG(std::vector<int64_t>, hidden) = { 256 };
  /// Layers of your own in place of all those, the output layer last. They are trained in place.
  /// A hidden one whose weights are all zero gets a random start.
  TORCH_ARG(SignLayers, layers);

  TORCH_ARG(HiddenRule, rule) = rules::backward;
  TORCH_ARG(OutputError, output_error) = output_errors::squared_hinge;
  /// About the root mean square of a tensor's first step. `fit` decays it linearly to zero.
  TORCH_ARG(double, lr) = 0.01;
  /// Multiplies the hidden layers' steps.
  TORCH_ARG(double, hidden_gain) = 1;
  /// The standard deviation of the noise on the hidden scores, which decays with the rate. By
  /// default only narrow layers have any.
  TORCH_ARG(std::optional<double>, noise);
  /// At most this many rows, and at least 2, since scores are standardized over the batch.
  TORCH_ARG(int64_t, batch_size) = 100;
  /// For the start, the noise and Feedback::seed. Without it, the start is drawn from LibTorch's
  /// global generator.
  TORCH_ARG(std::optional<uint64_t>, init_seed);
};

/// Layers of perceptrons, each fed the signs of the one before, trained without autograd. The rule
/// says what a hidden layer's error is, and every layer then moves along Σ error · input.
///
/// In training, each hidden unit's score is standardized over the batch (Ioffe and Szegedy, 2015).
/// A sign does not depend on its argument's scale, so that folds into the bias alone: after every
/// step, each layer is plain sign(W·x + b).
///
/// `fit` stops after an epoch with no output error. A second `fit` runs the schedule again from the
/// current weights. docs/multilayer.md lists the curves that it adds to its History.
class MultilayerPerceptronImpl : public Layer<MultilayerPerceptronImpl>, public Classifier {
 public:
  explicit MultilayerPerceptronImpl(int64_t in_features, int64_t out_features = 1)
      : MultilayerPerceptronImpl(MultilayerPerceptronOptions(in_features, out_features)) {}
  explicit MultilayerPerceptronImpl(MultilayerPerceptronOptions options_);

  void reset() override;
  void reset_parameters();
  void pretty_print(std::ostream& stream) const override;

  at::Tensor decision_function(const at::Tensor& x) const override;
  History fit(const at::Tensor& x, const at::Tensor& y, const FitOptions& fit = {}) override;

  /// One step of every layer on a batch of two rows or more, at `schedule` times the first rate and
  /// noise. Returns the number of rows that it misclassified before the step.
  int64_t step(const at::Tensor& x, const at::Tensor& y, double schedule = 1);

  MultilayerPerceptronOptions options;

  SignLayers layers;  // the hidden ones, then the output

  /// What training keeps for each hidden layer.
  struct Hidden {
    at::Tensor random_matrix;
    at::Tensor rule_state;
    at::Tensor mean, deviation;  // [units]: running averages for W·x; zero before the first step
  };
  std::vector<Hidden> hidden;

  at::Tensor counters;  // int64 [2]: the rows seen, and the epochs run
  at::Tensor steps;     // int64 [1]
};

TORCH_MODULE(MultilayerPerceptron);

}  // namespace perceptron
