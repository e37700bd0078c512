#pragma once

#include "perceptron/multilayer.h"

namespace perceptron {

/// The options of MultilayerPerceptron, with ReLU as the default activation. The rule is not used.
struct BackpropNetworkOptions : MultilayerPerceptronOptions {
  /* implicit */ BackpropNetworkOptions(int64_t in_features, int64_t out_features = 1)
      : MultilayerPerceptronOptions(in_features, out_features) {
    activation(Activation::kRelu);
  }

  /// Each setter returns the base class, and this takes it back.
  /* implicit */ BackpropNetworkOptions(MultilayerPerceptronOptions options)
      : MultilayerPerceptronOptions(std::move(options)) {}
};

/// The baseline for a learning rule: the same network and trainer, with gradients from autograd.
class BackpropNetworkImpl : public Layer<BackpropNetworkImpl>, public Network {
 public:
  explicit BackpropNetworkImpl(int64_t in_features, int64_t out_features = 1)
      : BackpropNetworkImpl(BackpropNetworkOptions(in_features, out_features)) {}
  explicit BackpropNetworkImpl(BackpropNetworkOptions options_) : Network(std::move(options_)) {
    build(*this);
  }

  void reset() override { build(*this); }
  void pretty_print(std::ostream& stream) const override {
    print_options(stream << "perceptron::BackpropNetwork");
  }

 private:
  void run(detail::Pass& pass) const override;
};

TORCH_MODULE(BackpropNetwork);

}  // namespace perceptron
