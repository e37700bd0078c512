#pragma once

#include <ATen/core/Tensor.h>

namespace perceptron {

/// The two tensors of a linear classifier, or of a layer in a network.
struct WeightAndBias {
  // It is a virtual base, which may be assigned twice, so it is copied and never moved.
  WeightAndBias() = default;
  WeightAndBias(const WeightAndBias&) = default;
  WeightAndBias& operator=(const WeightAndBias&) = default;

  at::Tensor weight;  // [units, ...]
  at::Tensor bias;    // [units]
};

/// What a network needs of a layer: scores that are linear in `weight`, plus each unit's `bias`.
/// Perceptron and ConvPerceptron are such layers. One of your own is also a torch::nn::Module that
/// registers these two tensors.
///
/// Rows are [N, features], and the first layer's may be CSR. Scores and their errors are
/// [N, positions · units], with the unit varying fastest; a dense layer has one position. Between a
/// convolution and a dense layer, the network puts the scores in the order of nn::Flatten.
class SignLayer : public virtual WeightAndBias {
 public:
  virtual ~SignLayer() = default;

  /// One batch on its way through the layer.
  struct Trace {
    at::Tensor input;
    at::Tensor scores;
    /// Anything else that the layer needs on the way back. If it is [N, ...], the network may
    /// keep only some of its rows, as it does with the input and the scores.
    at::Tensor saved;
    /// A dense layer may list here the features that sparse rows use. Its `weight_step` then has
    /// only those columns, and only those columns of the weights move.
    at::Tensor columns;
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

  /// Whether the scores are a matrix times the input, plus the bias. A network centers the input of
  /// such a first layer.
  virtual bool is_dense() const { return false; }
};

}  // namespace perceptron
