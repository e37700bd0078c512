#pragma once

#include <torch/nn/module.h>

#include "perceptron/sign_layer.h"
#include "simd/bits.h"

namespace perceptron::detail {

/// A binary layer as a network trains it: `weight` is ±scale, by the signs of hidden weights.
class BinaryLayer : public torch::nn::Module, public SignLayer {
 public:
  /// The first layer has `input_thresholds`, and takes features. The last has a `scale` below 1.
  BinaryLayer(const simd::BitLayer& shape, at::Tensor input_thresholds, bool last,
              const at::TensorOptions& like);

  /// What a unit's dot product is multiplied by.
  static double scale_of(const simd::BitLayer& shape, bool last);

  /// A random start, or that of the packed tensors.
  void start(const std::optional<at::Generator>& generator);
  void unpack(const at::Tensor& bits, const at::Tensor& thresholds);
  /// BitLayer's weights and thresholds.
  std::pair<at::Tensor, at::Tensor> packed() const;

  at::Tensor row_scores(const at::Tensor& rows) const override;
  Trace trace(const at::Tensor& rows) const override;
  at::Tensor weight_step(const Trace& trace, const at::Tensor& error) const override;
  at::Tensor input_error(const Trace& trace, const at::Tensor& error,
                         const at::Tensor& through) const override;
  void move_weight(const Trace& trace, const at::Tensor& error, const at::Tensor& size) override;

 private:
  /// The rows as the plain layer takes them, with its bias set to match.
  at::Tensor prepared(const at::Tensor& rows) const;
  /// The weights as [units, groups, bits], sharing their memory.
  at::Tensor by_group() const;
  void take_signs();

  simd::BitLayer shape_;
  at::Tensor input_thresholds_;
  double scale_;
  std::shared_ptr<SignLayer> plain_;  // It shares `weight`.
  at::Tensor hidden_;
  bool last_;
};

}  // namespace perceptron::detail
