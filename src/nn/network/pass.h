#pragma once

#include "perceptron/multilayer.h"

namespace perceptron::detail {

/// Some of the training rows, on the network's device and in its dtype.
struct Minibatch {
  at::Tensor rows;
  at::Tensor targets;  // [N, outputs] of ±1
  at::Tensor weights;  // [N, 1], or undefined for ones
  OutputError output_error;
  double schedule = 1;  // decays linearly from 1 to 0 over the run
  int64_t number = 0;   // of the steps before this one
  uint64_t seed = 0;    // for this step

  /// How far from its threshold a sign unit still gets an error, in root mean squares of its
  /// layer's scores. A wide window steadies a deep network early on, and a narrow one sharpens the
  /// boundary.
  double window() const { return (1 + schedule) / 2; }

  Minibatch select(const at::Tensor& chosen) const;
  at::Tensor error_for(const at::Tensor& scores) const;
};

/// bool [N]
inline at::Tensor misclassified(const at::Tensor& scores, const at::Tensor& targets) {
  return classes_from_scores(scores).ne(classes_from_scores(targets));
}

/// One batch's way forward through a network, and back. It moves no weight.
class Pass {
 public:
  Pass(const Network& network, Minibatch batch);

  /// Each of these sets all the members below.
  void run_rule();
  void run_autograd();

  /// After `run_rule`: for each hidden layer, the angle in degrees between its error and the error
  /// that `rules::backward` gives. NaN where either is zero.
  std::map<size_t, at::Tensor> angles() const;

  /// Σ error · input for one layer: the way in which its tensors should move.
  struct Direction {
    at::Tensor weight, bias;  // undefined if the layer stays as it is
    at::Tensor columns;       // see SignLayer::Trace
  };
  std::vector<Direction> directions;
  at::Tensor scores, error;  // the output layer's, for all rows

 private:
  at::Tensor with_noise(size_t l, const at::Tensor& own_scores) const;
  void drop_right_rows();
  Feedback feedback_for(size_t l, const at::Tensor& next_error) const;
  void set_direction(size_t l, const at::Tensor& own_error, const at::Tensor& term = {});

  const Network& network_;
  Minibatch batch_;
  std::vector<SignLayer::Trace> traces_;
  std::vector<at::Tensor> errors_;  // each layer's, in the order in which the next layer sees it
};

}  // namespace perceptron::detail
