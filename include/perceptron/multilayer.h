#pragma once

#include <memory>
#include <vector>

#include "perceptron/perceptron_layer.h"
#include "perceptron/rules.h"

namespace perceptron {

/// Each must be a torch::nn::Module too, such as `Perceptron(2, 8).ptr()`.
using SignLayers = std::vector<std::shared_ptr<SignLayer>>;

/// How gradients become steps. The weight decay of each is decoupled, as in AdamW.
enum class Optimizer : uint8_t { kAdam, kSgd, kRmsprop };

constexpr auto names_of(Optimizer /*tag*/) {
  return std::array{"adam", "sgd", "rmsprop"};
}

struct MultilayerPerceptronOptions {
  /* implicit */ MultilayerPerceptronOptions(int64_t in_features, int64_t out_features = 1)
      : in_features_(in_features), out_features_(out_features) {}

  TORCH_ARG(int64_t, in_features);
  TORCH_ARG(int64_t, out_features);
  /// The channels of the ConvPerceptron layers, which come first.
  TORCH_ARG(std::vector<int64_t>, convolutions);
  /// For each convolution, 2 if max pooling follows it and 1 if not. By default all are 2.
  TORCH_ARG(std::vector<int64_t>, pools);
  /// The {height, width} or {height, width, channels} of an image. The input may then be
  /// [N, channels, height, width], or flat rows in which the channel varies fastest.
  TORCH_ARG(std::vector<int64_t>, image);
  /// The widths of the dense hidden layers.
  TORCH_ARG(std::vector<int64_t>, hidden) = { 256 };
  /// Layers of your own in place of all those, the output layer last. They are trained in place.
  /// One whose weights are all zero gets a random start.
  TORCH_ARG(SignLayers, layers);
  TORCH_ARG(Activation, activation) = Activation::kSign;

  TORCH_ARG(HiddenRule, rule) = rules::backward;
  /// Whether rows with no output error may be left out of the way back, which is faster. By default
  /// only the built-in rules that would give such rows no error leave them out.
  TORCH_ARG(std::optional<bool>, skip_right_rows);
  /// By default `multiclass_hinge` for class indices, and `squared_hinge` for targets of ±1.
  TORCH_ARG(OutputError, output_error);

  TORCH_ARG(Optimizer, optimizer) = Optimizer::kAdam;
  /// The first learning rate, which `fit` decays linearly to zero. Each optimizer has its own
  /// default.
  TORCH_ARG(std::optional<double>, lr);
  /// Each step shrinks the weights by this times the rate. By default it is less in a longer run.
  TORCH_ARG(std::optional<double>, weight_decay);
  /// Multiplies the hidden layers' rate.
  TORCH_ARG(double, hidden_gain) = 1;
  /// The most rows in one step.
  TORCH_ARG(int64_t, batch_size) = 100;

  /// The standard deviation of noise on the hidden scores, as a fraction of their root mean square.
  /// It decays with the rate.
  TORCH_ARG(double, noise) = 0;
  /// Moves each training image at random by up to this many pixels, down and across.
  TORCH_ARG(int64_t, shift) = 0;
  /// For the start, the noise, the shifts and Feedback::seed. By default it is drawn from
  /// LibTorch's global generator.
  TORCH_ARG(std::optional<uint64_t>, init_seed);
};

namespace detail {
class Pass;
class NetworkTrainer;
}  // namespace detail

/// Layers, each fed the activation of the one before, and their trainer. A rule says what each
/// hidden layer's error is, and the optimizer then moves every layer along Σ error · input.
/// docs/multilayer.md states the method, and lists the curves that `fit` adds to its History.
///
/// `fit` stops after an epoch with no output error. A second `fit` runs the schedule again from the
/// current weights.
class Network : public Classifier {
 public:
  at::Tensor decision_function(const at::Tensor& x) const override;
  History fit(const at::Tensor& x, const at::Tensor& y, const FitOptions& fit = {}) override;

  /// One step of every layer on a batch, at `schedule` times the first rate and noise. Returns the
  /// number of rows that it misclassified before the step.
  int64_t step(const at::Tensor& x, const at::Tensor& y, double schedule = 1);

  /// Moves no weight, but adds −mean(error · input) to each parameter's `.grad`, for an optimizer
  /// of your own. Returns the number of rows that it misclassified.
  int64_t backward(const at::Tensor& x, const at::Tensor& y);

  void reset_parameters();

  MultilayerPerceptronOptions options;

  SignLayers layers;  // the hidden ones, then the output

  /// What a rule keeps for each hidden layer.
  struct Hidden {
    at::Tensor random_matrix;
    at::Tensor rule_state;
  };
  std::vector<Hidden> hidden;

  /// The optimizer's running means for one tensor. They are empty until its first step.
  struct Moments {
    at::Tensor first, second;
  };
  std::vector<Moments> moments;  // each layer's weight, and then its bias
  at::Tensor moment_steps;       // int64 [1]: the steps that those means have seen

  /// Of the training rows: [features], and [1] for all features together. They shape the steps, and
  /// take no part in prediction.
  at::Tensor input_mean, input_variance;
  at::Tensor counters;  // int64 [2]: the rows seen, and the epochs run
  at::Tensor steps;     // int64 [1]
  at::Tensor seed;      // int64 [1]

 protected:
  explicit Network(MultilayerPerceptronOptions options_) : options(std::move(options_)) {}

  /// Makes the layers and the buffers, and registers them with this network's own module.
  void build(torch::nn::Module& module);
  void print_options(std::ostream& stream) const;

 private:
  friend class detail::NetworkTrainer;

  /// What the first layer takes for these rows.
  virtual at::Tensor encode(const at::Tensor& rows) const { return rows; }
  virtual void run(detail::Pass& pass) const;
};

/// Layers of perceptrons, trained by a rule and without autograd.
class MultilayerPerceptronImpl : public Layer<MultilayerPerceptronImpl>, public Network {
 public:
  explicit MultilayerPerceptronImpl(int64_t in_features, int64_t out_features = 1)
      : MultilayerPerceptronImpl(MultilayerPerceptronOptions(in_features, out_features)) {}
  explicit MultilayerPerceptronImpl(MultilayerPerceptronOptions options_)
      : Network(std::move(options_)) {
    build(*this);
  }

  void reset() override { build(*this); }
  void pretty_print(std::ostream& stream) const override {
    print_options(stream << "perceptron::MultilayerPerceptron");
  }
};

TORCH_MODULE(MultilayerPerceptron);

}  // namespace perceptron
