#pragma once

#include "nn/network/pass.h"

namespace perceptron::detail {

/// One call of a network's `fit`, `step` or `backward`, on the caller's rows.
class NetworkTrainer {
 public:
  /// Checks the caller's tensors.
  NetworkTrainer(Network& network, const at::Tensor& x, const at::Tensor& y,
                 const at::Tensor& row_weights, std::string_view who);

  /// Adds the rows to the network's input mean and variance. A first layer that still has its
  /// random start is moved to where the rows lie.
  void measure_input();

  /// Runs `steps` on centered input. Before and after them, the first layer takes the input as it
  /// is, so its bias holds the mean.
  void run_centered(const std::function<void()>& steps);

  /// The way forward and back, for some of the rows in `all`.
  std::unique_ptr<Pass> pass(Minibatch batch);

  /// The optimizer's step after such a pass, inside `run_centered`.
  void move_layers(const Pass& pass, double schedule, int64_t steps_left = 0);

  /// What the first layer takes for some of the rows in `all`.
  at::Tensor input_for(const at::Tensor& rows) const;

  Minibatch all;

 private:
  Network& network_;
  bool sparse_;               // Very sparse input stays sparse, and is not centered.
  double kept_by_decay_ = 1;  // A sparse run's weight decay is applied to all columns at its end.
  bool centers_;
  at::Tensor center_;      // defined inside `run_centered`
  double input_scale_;     // one over the input's standard deviation
  double unevenness_ = 1;  // of the row weights
  uint64_t seed_;
  int64_t steps_, moment_steps_;
};

/// Draws layer l's weights and bias from the seed.
void draw_start(const Network& network, size_t l, uint64_t seed);

}  // namespace perceptron::detail
