#pragma once

#include "perceptron/multilayer.h"

namespace perceptron {

struct BinaryNetworkOptions {
  /* implicit */ BinaryNetworkOptions(MultilayerPerceptronOptions network)
      : network_(std::move(network)) {}

  /// The shape, the rule and the rates. It cannot have `layers` of its own.
  TORCH_ARG(MultilayerPerceptronOptions, network);
  /// The thresholds that turn each feature into bits. By default the first `fit` chooses how many.
  TORCH_ARG(std::optional<int64_t>, input_bits);
};

/// A sign network whose weights and inputs are ±1 too, so that a layer is XOR and a population
/// count.
///
/// `fit` moves real-valued hidden weights by the network's rule, and the layers use their signs
/// (Courbariaux, Bengio and David, 2015). Only the bits are kept, so a further `fit` starts from
/// those, and a resumed run does not repeat an unbroken one.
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

  BinaryNetworkOptions options;

  /// [input bits, features], or for convolutions [input bits, channels]. Before `fit`, this and the
  /// weights are empty.
  at::Tensor input_thresholds;
  /// For each layer, int32: see docs/formats.md.
  std::vector<at::Tensor> bits, thresholds;
  at::Tensor counters;  // int64 [2]: the rows seen, and the epochs run

 private:
  bool scores_show_bad_input() const override { return true; }
};

TORCH_MODULE(BinaryNetwork);

}  // namespace perceptron
