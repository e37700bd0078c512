#pragma once

#include <ATen/core/Tensor.h>

#include <functional>

// How the layers of a MultilayerPerceptron get their errors. An error says which way, and how much,
// each score should move.
namespace perceptron {

/// The output layer's [N, outputs] error, from its scores and the targets of ±1.
using OutputError = std::function<at::Tensor(const at::Tensor& scores, const at::Tensor& targets)>;

namespace output_errors {

/// y·clamp(1 − y·score, 0, 2): the squared hinge's negative gradient, bounded for outliers.
at::Tensor squared_hinge(const at::Tensor& scores, const at::Tensor& targets);

/// y wherever y·score < 1, else 0.
at::Tensor hinge(const at::Tensor& scores, const at::Tensor& targets);

/// The cross-entropy's negative gradient: of a softmax, or for one output of a sigmoid.
at::Tensor cross_entropy(const at::Tensor& scores, const at::Tensor& targets);

}  // namespace output_errors

/// All that a hidden layer with `width` scores a row may be told about a batch of N rows. A rule
/// changes none of these tensors but `state`.
struct Feedback {
  int64_t layer = 0;         // from 0, nearest the input
  at::Tensor scores;         // [N, width]: its own, standardized, before the sign
  at::Tensor next_error;     // [N, next width]: the error of the layer above, at its raw scores
  at::Tensor next_weight;    // that layer's weights before this step; [next width, width] if dense
  at::Tensor output_error;   // [N, outputs]
  at::Tensor random_matrix;  // [outputs, width]: drawn once, and fixed
  at::Tensor input;          // [N, features]: the layer's own; the first layer's may be CSR
  at::Tensor weight;         // its own, before this step
  at::Tensor targets;        // [N, outputs] of ±1
  int64_t step = 0;          // the number of steps before this one
  uint64_t seed = 0;         // for this layer and step

  /// The rule's own tensor for this layer, which is saved with the model. It is empty at first:
  /// give it a value with `set_data`, and then change it in place.
  at::Tensor state;

  /// The layer above's `input_error` for this batch.
  std::function<at::Tensor(const at::Tensor& error, const at::Tensor& weights)> next_input_error;

  /// The network's output error, row weights included, for any [N, outputs] scores.
  std::function<at::Tensor(const at::Tensor& scores)> error_for;

  /// next_error as this layer sees it, [N, width], through any weights shaped like next_weight.
  /// Below a dense layer that is next_error.mm(weights).
  at::Tensor send_back(const at::Tensor& weights) const {
    return next_input_error ? next_input_error(next_error, weights) : next_error.mm(weights);
  }

  /// Standard normal numbers from `seed`, so that a run can be repeated.
  at::Tensor randn(at::IntArrayRef shape) const;

  /// `error` for the units with |score| < 1, and 0 for those that no small step could flip.
  at::Tensor near_threshold(const at::Tensor& error) const;
};

/// Gives a hidden layer its [N, width] error. Only the direction matters, since a step has a fixed
/// size. An undefined tensor leaves that layer as it is, and the layers below it too.
using HiddenRule = std::function<at::Tensor(const Feedback&)>;

namespace rules {

/// Random hidden layers that never learn, as in Rosenblatt's (1958) perceptron.
at::Tensor frozen(const Feedback& feedback);

/// The error above, sent back through the weights: the straight-through gradient (Hubara et al.,
/// 2016).
at::Tensor backward(const Feedback& feedback);

/// The error above, through fixed random weights (Lillicrap et al., 2016).
at::Tensor feedback_alignment(const Feedback& feedback);

/// The error above, through the signs of the weights (Liao, Leibo and Poggio, 2016).
at::Tensor sign_symmetry(const Feedback& feedback);

/// The output's error, through a fixed random matrix: direct feedback alignment (Nøkland, 2016).
at::Tensor direct(const Feedback& feedback);

/// The error of a fixed random read-out of the layer's own signs (Mostafa, Ramesh and
/// Cauwenberghs, 2018).
at::Tensor local(const Feedback& feedback);

}  // namespace rules

}  // namespace perceptron
