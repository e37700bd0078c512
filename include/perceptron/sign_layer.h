#pragma once

#include <ATen/core/Tensor.h>

namespace perceptron {

/// What a network needs of a layer: scores that are linear in `weight`, plus each unit's `bias`.
/// Perceptron and ConvPerceptron are such layers. One of your own is also a torch::nn::Module that
/// registers these two tensors.
///
/// Rows are [N, features], and the first layer's may be CSR. Scores and their errors are
/// [N, positions · units], with the unit varying fastest; a dense layer has one position.
class SignLayer {
 public:
  virtual ~SignLayer() = default;

  /// One batch on its way through the layer.
  struct Trace {
    at::Tensor input;
    at::Tensor scores;
    at::Tensor saved;  // anything else that the layer needs on the way back
  };

  /// Plain, differentiable tensor code.
  virtual at::Tensor row_scores(const at::Tensor& rows) const = 0;

  /// The same scores, for training.
  virtual Trace trace(const at::Tensor& rows) const { return {rows, row_scores(rows)}; }

  /// Σ error · input, shaped like `weight`: the gradient of Σ error · score.
  virtual at::Tensor weight_step(const Trace& trace, const at::Tensor& error) const = 0;

  /// The error as the input sees it, [N, features], if the layer's weights were `through`.
  virtual at::Tensor input_error(const Trace& trace, const at::Tensor& error,
                                 const at::Tensor& through) const = 0;

  /// Adds `weight_step` to the weights, scaled to a root mean square of `size`, a scalar tensor.
  virtual void move_weight(const Trace& trace, const at::Tensor& error, const at::Tensor& size);

  at::Tensor weight;  // [units, ...]
  at::Tensor bias;    // [units]
};

}  // namespace perceptron
