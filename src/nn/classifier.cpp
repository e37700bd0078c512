#include "perceptron/classifier.h"

#include "core/batch.h"
#include "core/checks.h"
#include "core/labels.h"
#include "core/modes.h"
#include "core/products.h"
#include "perceptron/sign.h"

namespace perceptron {

// NOLINTNEXTLINE(readability-make-member-function-const): Sequential needs a non-const forward.
at::Tensor Classifier::forward(const at::Tensor& x) {
  return perceptron::sign(decision_function(x));
}

at::Tensor Classifier::checked_scores(const at::Tensor& x) const {
  const detail::TrainingMode mode(x);
  const detail::FullPrecision precision;
  at::Tensor scores = decision_function(x);
  if (!x.is_cpu()) detail::check_integers_fit(x, scores.scalar_type(), "predict");
  if (!scores_show_bad_input()) detail::check_finite(x, x, "predict");
  detail::check_finite(scores, x, "predict");
  return scores;
}

at::Tensor Classifier::predict(const at::Tensor& x) const {
  return classes_from_scores(checked_scores(x));
}

at::Tensor classes_from_scores(const at::Tensor& scores) {
  return scores.size(-1) == 1 ? scores.squeeze(-1).ge(0).to(at::kLong) : scores.argmax(-1);
}

// Each class's sigmoid over their sum, in logarithms so that far-off rows do not give 0 / 0.
at::Tensor probabilities_from_scores(const at::Tensor& scores) {
  return at::log_sigmoid(scores.size(-1) == 1 ? at::cat({-scores, scores}, -1) : scores)
      .softmax(-1);
}

at::Tensor LinearClassifier::decision_function(const at::Tensor& x) const {
  return detail::linear_scores(x, weight, bias);
}

Assessment LinearClassifier::assess(const at::Tensor& x, const at::Tensor& y,
                                    const at::Tensor& row_weights) const {
  const detail::TrainingMode mode(weight);
  const detail::Batch batch(x, y, weight, weight.size(0), "assess");
  const at::Tensor scores = checked_scores(batch.rows);
  const at::Tensor signed_scores = scores.to(at::kCPU, at::kDouble) * batch.signs;
  const at::Tensor lengths = weight.to(at::kCPU, at::kDouble).norm(2, {1});
  // With w = 0 there is no hyperplane, and no distance to it.
  const at::Tensor margins = (signed_scores.amin(0) / lengths).masked_fill_(lengths == 0, 0);

  at::Tensor terms = losses(signed_scores);
  const at::Tensor weights =
      detail::to_row_weights(row_weights, batch.size(), at::kDouble, "assess");
  if (weights.defined()) terms *= weights.unsqueeze(1);
  return {scores, margins.min().item<double>(), penalty() + terms.sum().item<double>()};
}

}  // namespace perceptron
