#pragma once

#include "perceptron/multilayer.h"

namespace perceptron {

struct BinaryNetworkOptions {
  /* implicit */ BinaryNetworkOptions(MultilayerPerceptronOptions network)
      : network_(std::move(network)) {}

  /// The shape, the rule and the rates. It cannot have `layers` of its own, and its
  /// activation is the sign.
  TORCH_ARG(MultilayerPerceptronOptions, network);
  /// The thresholds that turn each feature into bits. By default the first `fit` chooses how many.
  TORCH_ARG(std::optional<int64_t>, input_bits);
};

/// A sign network whose weights and inputs are ±1 too, so that a layer is XOR and a population
/// count.
///
/// Training moves real-valued weights by the network's rule, and the layers use their signs
/// (Courbariaux, Bengio and David, 2015). A checkpoint holds the real-valued weights. A model file
/// holds only the bits, and further training starts again from those.
class BinaryNetworkImpl : public Layer<BinaryNetworkImpl>, public Classifier {
 public:
  explicit BinaryNetworkImpl(BinaryNetworkOptions options_);

  void reset() override;
  void reset_parameters();
  void pretty_print(std::ostream& stream) const override;

  /// On the CPU, from the packed bits.
  at::Tensor decision_function(const at::Tensor& x) const override;
  /// Exactly the same scores by plain tensor code, on any device.
  at::Tensor unpacked_scores(const at::Tensor& x) const;

  History fit(const at::Tensor& x, const at::Tensor& y, const FitOptions& fit = {}) override;

  /// As Network::step. The first batch sets the input thresholds, unless `fit` has set them.
  int64_t step(const at::Tensor& x, const at::Tensor& y, double schedule = 1);

  BinaryNetworkOptions options;

  /// [input bits, features], or for convolutions [input bits, channels]. Before `fit`, this and the
  /// weights are empty.
  at::Tensor input_thresholds;
  /// For each layer, int32: see docs/formats.md.
  std::vector<at::Tensor> bits, thresholds;
  /// The tensors of the real-valued network, by their names there. They are empty before training.
  std::map<std::string, at::Tensor> training_state;
  at::Tensor counters;  // int64 [2]: the rows seen, and the epochs run

 private:
  bool scores_show_bad_input() const override { return true; }
};

TORCH_MODULE(BinaryNetwork);

}  // namespace perceptron
