#pragma once

#include <torch/nn/pimpl.h>

#include "perceptron/classifier.h"
#include "perceptron/layer.h"

namespace perceptron {

/// Which weights the layer predicts with. All three learn by the same rule.
enum class Variant : uint8_t {
  kPlain,     // the latest
  kAveraged,  // their mean over all steps (Freund and Schapire, 1999)
  kPocket,    // those with the fewest training errors at the end of an epoch (Gallant, 1990)
};

constexpr auto names_of(Variant /*tag*/) {
  return std::array{"plain", "averaged", "pocket"};
}

enum class Init : uint8_t {
  kZeros,
  kTruncatedNormal,  // standard normal, drawn again beyond ±2
};

constexpr auto names_of(Init /*tag*/) {
  return std::array{"zeros", "truncated-normal"};
}

struct PerceptronOptions {
  /* implicit */ PerceptronOptions(int64_t in_features, int64_t out_features = 1)
      : in_features_(in_features), out_features_(out_features) {}

  TORCH_ARG(int64_t, in_features);
  TORCH_ARG(int64_t, out_features);
  /// The error of a mistake is 2y, so at 0.5 a mistake adds y·x.
  TORCH_ARG(double, lr) = 0.5;
  TORCH_ARG(Variant, variant) = Variant::kPlain;
  /// A row is a mistake while y·score ≤ this.
  TORCH_ARG(double, required_margin) = 0;
  /// Multiplies the bias's steps. A step of 1 moves every score, which outweighs the features of a
  /// short sparse row; scikit-learn takes 0.01 on sparse input. `novikoff_bound` assumes 1.
  TORCH_ARG(double, bias_share) = 1;
  TORCH_ARG(Init, init) = Init::kZeros;
  /// For a random start. By default it is drawn from LibTorch's global generator.
  TORCH_ARG(std::optional<uint64_t>, init_seed);
};

/// f(x) = sign(x·Wᵀ + b), trained by the perceptron rule.
///
/// On linearly separable rows `fit` converges, after at most `novikoff_bound` updates, to the first
/// separator it meets. On any others it runs to the epoch limit, and its History says so. A second
/// `fit` goes on exactly where the first ended, also after save and load.
class PerceptronImpl : public Layer<PerceptronImpl>, public LinearClassifier, public SignLayer {
 public:
  explicit PerceptronImpl(int64_t in_features, int64_t out_features = 1)
      : PerceptronImpl(PerceptronOptions(in_features, out_features)) {}
  explicit PerceptronImpl(const PerceptronOptions& options_);

  void reset() override;
  void reset_parameters();
  void pretty_print(std::ostream& stream) const override;

  /// W += lr·mean(e·x), b += lr·bias_share·mean(e), for an error e of [..., out_features].
  void apply_error(const at::Tensor& x, const at::Tensor& error);

  /// One step on a batch with the perceptron's error. Returns the number of mistakes.
  /// Only `fit` can judge a pocket, so once it has filled one, a step moves the running weights
  /// alone.
  int64_t update(const at::Tensor& x, const at::Tensor& y);

  /// `update` on one row at a time, compiled, until an epoch has no mistake.
  History fit(const at::Tensor& x, const at::Tensor& y, const FitOptions& fit = {}) override;

  // As a layer of a network.
  at::Tensor row_scores(const at::Tensor& rows) const override { return decision_function(rows); }
  Trace trace(const at::Tensor& rows) const override;
  at::Tensor weight_step(const Trace& trace, const at::Tensor& error) const override;
  at::Tensor input_error(const Trace& trace, const at::Tensor& error,
                         const at::Tensor& through) const override;
  bool is_dense() const override { return true; }

  PerceptronOptions options;

  /// The weights that the rule moves. In the plain variant they are `weight` and `bias` themselves.
  at::Tensor running_weight;
  at::Tensor running_bias;
  /// int64 [2]: the steps taken, and the epochs run.
  at::Tensor counters;

 private:
  at::Tensor losses(const at::Tensor& signed_scores) const override;
  void adopt_start();
};

TORCH_MODULE(Perceptron);

/// Novikoff's bound on the updates of a perceptron that starts from zero: (R² + 1)(‖w‖² + b²),
/// summed over the outputs. R is the longest row of `x`, and the separator's least y·score is 1.
double novikoff_bound(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias);

}  // namespace perceptron
