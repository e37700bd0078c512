#pragma once

#include <torch/nn/pimpl.h>

#include "perceptron/classifier.h"
#include "perceptron/layer.h"
#include "perceptron/solvers.h"

namespace perceptron {

enum class Solver : uint8_t {
  /// To a closed duality gap, wherever the weights start. Epochs and seed do not apply.
  kExact,
  /// Row by row for max_epochs, with a step that decays to zero. A second `fit` runs that schedule
  /// again from the current weights.
  kSGD,
};

constexpr auto names_of(Solver /*tag*/) {
  return std::array{"exact", "sgd"};
}

/// Both baselines minimize ½‖w‖² + C·Σ loss(y·(w·x + b)). The bias is not penalized.
struct BaselineOptions {
  /* implicit */ BaselineOptions(int64_t in_features, int64_t out_features = 1)
      : in_features_(in_features), out_features_(out_features) {}

  TORCH_ARG(int64_t, in_features);
  TORCH_ARG(int64_t, out_features);
  /// For LinearSVM's exact solver, infinity asks for the maximum margin.
  TORCH_ARG(double, C) = 1;
  TORCH_ARG(Solver, solver) = Solver::kExact;
  /// The exact solver stops when the duality gap is below this fraction of the objective.
  TORCH_ARG(double, tolerance) = SolverOptions().tolerance();
  /// SGD's first step. By default about 1 / mean ‖x‖², and four times that in a first logistic
  /// `fit`.
  TORCH_ARG(std::optional<double>, lr);
};

using LogisticRegressionOptions = BaselineOptions;
using LinearSVMOptions = BaselineOptions;

/// What the two baselines share: everything but the loss.
class Baseline : public LinearClassifier {
 public:
  void reset_parameters();
  History fit(const at::Tensor& x, const at::Tensor& y, const FitOptions& fit = {}) override;

  /// One step of SGD on a batch, at the constant rate `lr`, by default about 1 / mean ‖x‖² of the
  /// batch. The penalty is divided among the `total_rows` of the training set, by default the rows
  /// seen so far. Returns the number of mistakes before the step.
  int64_t update(const at::Tensor& x, const at::Tensor& y, std::optional<int64_t> total_rows = {});

  BaselineOptions options;
  /// int64 [2]: the rows seen, and the epochs of SGD.
  at::Tensor counters;

 protected:
  Baseline(const BaselineOptions& options_, bool logistic);
  void register_with(torch::nn::Module& module);
  void print(std::ostream& stream) const;

 private:
  at::Tensor losses(const at::Tensor& signed_scores) const override;
  double penalty() const override;
  const char* title() const { return logistic_ ? "LogisticRegression" : "LinearSVM"; }

  bool logistic_;
};

/// The loss is log(1 + exp(−y·score)).
class LogisticRegressionImpl : public Layer<LogisticRegressionImpl>, public Baseline {
 public:
  explicit LogisticRegressionImpl(int64_t in_features, int64_t out_features = 1)
      : LogisticRegressionImpl(BaselineOptions(in_features, out_features)) {}
  explicit LogisticRegressionImpl(const LogisticRegressionOptions& options_);

  void reset() override { register_with(*this); }
  void pretty_print(std::ostream& stream) const override { print(stream); }

  /// [..., classes], adding up to 1. One output gives two classes.
  at::Tensor predict_proba(const at::Tensor& x) const;
};

TORCH_MODULE(LogisticRegression);

/// The loss is max(0, 1 − y·score).
class LinearSVMImpl : public Layer<LinearSVMImpl>, public Baseline {
 public:
  explicit LinearSVMImpl(int64_t in_features, int64_t out_features = 1)
      : LinearSVMImpl(BaselineOptions(in_features, out_features)) {}
  explicit LinearSVMImpl(const LinearSVMOptions& options_);

  void reset() override { register_with(*this); }
  void pretty_print(std::ostream& stream) const override { print(stream); }
};

TORCH_MODULE(LinearSVM);

}  // namespace perceptron
