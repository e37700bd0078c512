#pragma once

#include <ATen/core/Tensor.h>

#include <functional>

#include "perceptron/names.h"

// How the layers of a network get their errors. An error says which way, and how much, each score
// should move.
namespace perceptron {

/// What a hidden unit makes of its score.
enum class Activation : uint8_t { kSign, kTanh, kRelu };

constexpr auto names_of(Activation /*tag*/) {
  return std::array{"sign", "tanh", "relu"};
}

/// The output layer's [N, outputs] error, from its scores and the targets of ±1.
using OutputError = std::function<at::Tensor(const at::Tensor& scores, const at::Tensor& targets)>;

namespace output_errors {

/// For rows with one true class. Each wrong class whose score comes within 1 of the true class's
/// gets minus that shortfall, and the true class gets the sum of the shortfalls (Weston and
/// Watkins, 1999). With one output it is `squared_hinge`.
at::Tensor multiclass_hinge(const at::Tensor& scores, const at::Tensor& targets);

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
  int64_t layer = 0;  // from 0, nearest the input
  /// [N, width]: its own, before the activation. For sign units, each row of scores is divided by
  /// its root mean square, and then by a factor that falls from 1 to ½ as the rate decays.
  at::Tensor scores;
  at::Tensor next_error;     // [N, next width]: the error of the layer above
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

  /// Adds a term of the rule's own to Σ error · input, such as Oja's decay. The term is shaped like
  /// `weight`, and is a sum over the rows too.
  std::function<void(const at::Tensor& term)> add_to_step;

  Activation activation = Activation::kSign;

  /// [N, width]: the activation of the scores.
  at::Tensor outputs() const;

  /// next_error as this layer sees it, [N, width], through any weights shaped like next_weight.
  /// Below a dense layer that is next_error.mm(weights).
  at::Tensor send_back(const at::Tensor& weights) const {
    return next_input_error ? next_input_error(next_error, weights) : next_error.mm(weights);
  }

  /// Standard normal numbers from `seed`, so that a run can be repeated.
  at::Tensor randn(at::IntArrayRef shape) const;

  /// `error` times the activation's slope. A sign has no slope, so max(0, 1 − |score|) takes its
  /// place: only a unit near its threshold can be flipped by a small step.
  at::Tensor near_threshold(const at::Tensor& error) const;
};

/// Gives a hidden layer its [N, width] error. An undefined tensor leaves that layer as it is, and
/// the layers below it too.
using HiddenRule = std::function<at::Tensor(const Feedback&)>;

namespace rules {

/// Random hidden layers that never learn, as in Rosenblatt's (1958) perceptron.
at::Tensor frozen(const Feedback& feedback);

/// The error above, sent back through the weights: backpropagation, and for sign units the
/// straight-through gradient (Hubara et al., 2016).
at::Tensor backward(const Feedback& feedback);

/// The error above, through fixed random weights (Lillicrap et al., 2016).
at::Tensor feedback_alignment(const Feedback& feedback);

/// The error above, through the signs of the weights (Liao, Leibo and Poggio, 2016).
at::Tensor sign_symmetry(const Feedback& feedback);

/// The output's error, through a fixed random matrix: direct feedback alignment (Nøkland, 2016).
at::Tensor direct(const Feedback& feedback);

/// The error of a fixed random read-out of the layer's own outputs (Mostafa, Ramesh and
/// Cauwenberghs, 2018).
at::Tensor local(const Feedback& feedback);

}  // namespace rules

}  // namespace perceptron
