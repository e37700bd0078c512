#pragma once

#include <torch/nn/module.h>

#include "nn/layers/stack.h"
#include "simd/bits.h"

namespace perceptron::detail {

/// A binary layer as a network trains it. `weight` is real-valued, and the scores use only its
/// signs. The first layer takes bits of 0 and 2, which keeps sparse rows sparse; the others take
/// ±1.
class BinaryLayer : public torch::nn::Module, public SignLayer {
 public:
  /// `packing` is the same layer as the compiled loops see it.
  BinaryLayer(const LayerShape& shape, const simd::BitLayer& packing, bool first, bool last,
              const at::TensorOptions& like);

  /// What a unit's dot product is multiplied by.
  static double scale_of(const simd::BitLayer& packing, bool last);

  /// BitLayer's weights and thresholds, and the way back from them.
  std::pair<at::Tensor, at::Tensor> packed() const;
  void unpack(const at::Tensor& bits, const at::Tensor& thresholds);

  at::Tensor row_scores(const at::Tensor& rows) const override;
  Trace trace(const at::Tensor& rows) const override;
  at::Tensor weight_step(const Trace& trace, const at::Tensor& error) const override;
  at::Tensor input_error(const Trace& trace, const at::Tensor& error,
                         const at::Tensor& through) const override;
  bool is_dense() const override { return packing_.height == 0; }

 private:
  at::Tensor binarized(const at::Tensor& real) const;
  /// Gives `plain_` this layer's weights, and returns the rows as it takes them.
  at::Tensor prepare_plain(const at::Tensor& rows) const;
  /// The weights as [units, groups, bits], sharing their memory.
  at::Tensor by_group() const;
  /// What the bias gains when the input is ±1, and not what this layer takes.
  at::Tensor offset() const;

  simd::BitLayer packing_;
  double scale_;
  bool first_;
  std::shared_ptr<SignLayer> plain_;
};

}  // namespace perceptron::detail
