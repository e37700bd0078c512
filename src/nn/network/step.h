#pragma once

#include "nn/network/minibatches.h"
#include "nn/network/standardized.h"
#include "perceptron/multilayer.h"

namespace perceptron::detail {

/// What the rate is multiplied by for the weights of an output unit with this many inputs.
double output_step_factor(int64_t inputs);

/// The standard deviation of the noise on a hidden layer with `width` scores a row, at the start.
double noise_for(const MultilayerPerceptronOptions& options, int64_t width);

/// Whether the scores follow the running averages, rather than the batch's own.
bool is_renormalized(const Minibatch& batch);

/// One step of a sign network: forward, back, and then every layer moves.
class Step {
 public:
  /// The way forward and back, which moves no weight. `number` counts the steps before this one.
  Step(MultilayerPerceptronImpl& network, const Minibatch& batch, int64_t number);

  /// Throws if a layer's error is NaN or infinite.
  void check_errors() const;

  void move_layers() const;

  /// The running averages lag behind the weights, by more the further the input is from the origin.
  /// This measures them afresh on `rows`, for the layers that this step moved: always if they are
  /// `all` the rows, and else where a mean is clearly off. Returns each hidden layer's signs there.
  std::vector<at::Tensor> recalibrate(at::Tensor rows, bool all) const;

  const Output& output() const { return output_; }

  /// For each hidden layer that has an error, the angle in degrees between that and the error that
  /// `rules::backward` would give it. NaN where either is zero.
  std::map<size_t, at::Tensor> angles() const;

 private:
  struct LayerState {
    SignLayer::Trace trace;
    at::Tensor shift;  // [units]: the mean of the standardized scores
    Standardized standard;
    at::Tensor rule_error;   // at the standardized scores
    at::Tensor error;        // at the raw scores
    at::Tensor shift_error;  // [units]
  };

  void start_averages(size_t l, const at::Tensor& input) const;
  void forward(size_t l, const at::Tensor& input);
  Feedback feedback_for(size_t l, const at::Tensor& next_error) const;
  at::Tensor error_for(const at::Tensor& scores) const;

  /// `value` times the schedule, as a scalar tensor.
  at::Tensor scheduled(double value) const;

  MultilayerPerceptronImpl& network_;
  const Minibatch& batch_;
  int64_t number_;
  std::vector<LayerState> states_;
  Output output_;
};

}  // namespace perceptron::detail
