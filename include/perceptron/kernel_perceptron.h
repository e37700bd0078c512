#pragma once

#include <torch/nn/pimpl.h>

#include "perceptron/classifier.h"
#include "perceptron/kernel.h"
#include "perceptron/layer.h"

namespace perceptron {

struct KernelPerceptronOptions {
  /* implicit */ KernelPerceptronOptions(int64_t in_features, int64_t out_features = 1)
      : in_features_(in_features), out_features_(out_features) {}

  TORCH_ARG(int64_t, in_features);
  TORCH_ARG(int64_t, out_features);
  TORCH_ARG(Kernel, kernel) = Kernel::kRbf;
  /// By default the first `fit` takes it from the variance of the rows.
  TORCH_ARG(std::optional<double>, gamma);
  TORCH_ARG(int64_t, degree) = 3;
  /// Predict with the mean of the weights over all steps.
  TORCH_ARG(bool, averaged) = true;
  /// The rows scored by one matrix product. It changes the speed, and not the result.
  TORCH_ARG(int64_t, block_size) = 256;
};

/// The perceptron rule in a kernel's feature space (Aizerman et al., 1964): a mistake on row s adds
/// y·k(s, ·) to the score. All outputs share one set of support rows.
///
/// `fit` stops after an epoch without a mistake. Further epochs would change only the average, so
/// it counts as many more as the average needs to get every training row right, within the limit.
class KernelPerceptronImpl : public Layer<KernelPerceptronImpl>, public Classifier {
 public:
  explicit KernelPerceptronImpl(int64_t in_features, int64_t out_features = 1)
      : KernelPerceptronImpl(KernelPerceptronOptions(in_features, out_features)) {}
  explicit KernelPerceptronImpl(const KernelPerceptronOptions& options_);

  void reset() override;
  void reset_parameters();
  void pretty_print(std::ostream& stream) const override;

  at::Tensor decision_function(const at::Tensor& x) const override;
  History fit(const at::Tensor& x, const at::Tensor& y, const FitOptions& fit = {}) override;

  /// The support rows, [S, in_features]. They are CSR if the first `fit` had sparse rows on the CPU
  /// with under one entry in 32 stored. They are dense otherwise, and once the RBF has met rows
  /// very far from the origin.
  at::Tensor support() const;

  KernelPerceptronOptions options;

  at::Tensor support_rows;     // those rows if they are dense, and else empty
  at::Tensor support_offsets;  // the three parts of the CSR matrix, or else empty
  at::Tensor support_columns;
  at::Tensor support_values;
  at::Tensor support_weights;  // [S, out_features]: what predicts
  at::Tensor support_running;  // [S, out_features]: the sum of y over each row's mistakes
  at::Tensor support_sources;  // the last `fit`'s support rows, by their numbers in its `x`
  at::Tensor gamma;            // [1]; 0 until it is known
  at::Tensor counters;         // int64 [2]: the steps taken, and the epochs run

 private:
  void set_support(const at::Tensor& rows);
};

TORCH_MODULE(KernelPerceptron);

}  // namespace perceptron
