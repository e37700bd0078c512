#pragma once

#include "perceptron/multilayer.h"

namespace perceptron::detail {

/// One step of a network's optimizer.
struct OptimizerStep {
  Optimizer optimizer;
  double rate;
  double weight_decay;
  int64_t rows;  // in the batch
  int64_t age;   // the steps that the moments have seen, this one included
  /// The optimizer works on the tensor divided by this, as if the layer's input were multiplied by
  /// it.
  double scale = 1;

  /// `direction` is Σ error · input. With `columns`, it holds only those, and only those move.
  void apply(const at::Tensor& tensor, const Network::Moments& moments, const at::Tensor& direction,
             const at::Tensor& columns = {}) const;
};

/// The option's value, or else the default of the optimizer.
double rate_of(const MultilayerPerceptronOptions& options);

/// `steps` counts all the network's steps up to the end of this run. `unevenness` is the rows over
/// their effective number (Kish, 1965): uneven row weights leave fewer rows that count, and a
/// network would learn those by heart.
double weight_decay_of(const MultilayerPerceptronOptions& options, int64_t steps,
                       double unevenness);

}  // namespace perceptron::detail
