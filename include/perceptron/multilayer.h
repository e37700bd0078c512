#pragma once

#include <functional>
#include <vector>

#include "perceptron/perceptron_layer.h"

namespace perceptron {

/// All that a hidden layer of `width` units may be told about a batch of N rows.
struct Feedback {
  int64_t layer = 0;         // from 0, nearest the input
  at::Tensor scores;         // [N, width]: its own, before the sign
  at::Tensor next_error;     // [N, next width]: the error of the layer above
  at::Tensor next_weight;    // [next width, width]: that layer's weights, before this step
  at::Tensor output_error;   // [N, outputs]: y wherever y·score < 1, else 0
  at::Tensor random_matrix;  // [outputs, width]: drawn once, and fixed
};

/// Gives a hidden layer its [N, width] error, which says which way each score should move. An
/// undefined tensor leaves that layer as it is, and the layers below it too.
using HiddenRule = std::function<at::Tensor(const Feedback&)>;

namespace rules {

/// Random hidden layers that never learn, as in Rosenblatt's machine.
at::Tensor frozen(const Feedback& feedback);

/// The error above, sent back through the weights, for the units with |score| < 1.
at::Tensor backward(const Feedback& feedback);

/// The output's error, sent through a fixed random matrix, for the same units: direct feedback
/// alignment (Nøkland, 2016).
at::Tensor direct(const Feedback& feedback);

}  // namespace rules

struct MultilayerPerceptronOptions {
  /* implicit */ MultilayerPerceptronOptions(int64_t in_features, int64_t out_features = 1)
      : in_features_(in_features), out_features_(out_features) {}

  TORCH_ARG(int64_t, in_features);
  TORCH_ARG(int64_t, out_features);
  TORCH_ARG(std::vector<int64_t>, hidden) = { 256 };
  TORCH_ARG(HiddenRule, rule) = rules::backward;
  /// The output layer's rate starts at lr / (mean ‖input‖² + 1), and decays linearly to zero.
  TORCH_ARG(double, lr) = 15;
  /// A hidden layer's is that times this; less in a deep network, or one narrower than 128.
  TORCH_ARG(double, hidden_gain) = 60;
  TORCH_ARG(int64_t, batch_size) = 100;
  /// For the hidden layers' start. By default they are drawn from LibTorch's global generator.
  TORCH_ARG(std::optional<uint64_t>, init_seed);
};

/// Perceptron layers, each fed the signs of the one before, trained without autograd. Every layer
/// takes the same step, `apply_error`; the rule says only what a hidden layer's error is.
///
/// The first `fit` scales the first layer's random weights to its rows, so that scores start near
/// ±2. It stops after an epoch in which every y·score is at least 1. A second `fit` runs the
/// schedule again from the weights it finds.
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

  MultilayerPerceptronOptions options;

  std::vector<Perceptron> layers;           // the hidden ones, then the output
  std::vector<at::Tensor> random_matrices;  // one for each hidden layer
  at::Tensor counters;                      // int64 [2]: the rows seen, and the epochs run

 private:
  History run_epochs(const at::Tensor& rows, const at::Tensor& targets, const FitOptions& fit);

  /// One step of every layer. Returns the output's error.
  at::Tensor step(const at::Tensor& rows, const at::Tensor& targets);
};

TORCH_MODULE(MultilayerPerceptron);

}  // namespace perceptron
