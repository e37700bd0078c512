#pragma once

#include "nn/binary/binary_layer.h"
#include "perceptron/binary_network.h"

namespace perceptron::detail {

/// Each layer's sizes as the compiled loops take them, with this many bits for a feature.
std::vector<simd::BitLayer> bit_shapes(const MultilayerPerceptronOptions& options,
                                       int64_t input_bits);

/// The same for a trained network. A file or a caller may have given it any tensors, so this checks
/// them.
std::vector<simd::BitLayer> trained_shapes(const BinaryNetworkImpl& network);

/// The network's bits as layers. If it has no bits yet, their weights are zero.
SignLayers unpacked_layers(const BinaryNetworkImpl& network);

/// The real-valued network that trains a binary one, whose input thresholds must be set.
class BinaryTrainer : public torch::nn::Module, public Network {
 public:
  /// It continues from the network's `training_state`, or else from its bits.
  explicit BinaryTrainer(const BinaryNetworkImpl& network);

  /// Writes the bits and the training state back.
  void publish() const;

  /// The empty tensors of a `training_state` for so many layers.
  static std::map<std::string, at::Tensor> empty_state(size_t layers);

 private:
  at::Tensor encode(const at::Tensor& rows) const override;

  const BinaryNetworkImpl& network_;
};

}  // namespace perceptron::detail
