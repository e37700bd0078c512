#pragma once

#include <ATen/core/Tensor.h>

#include <optional>

#include "perceptron/fit.h"
#include "perceptron/sign_layer.h"

namespace perceptron {

/// What every model here can do. Input is [..., features] of the model's dtype, or a sparse CSR
/// matrix. Half precision, bool and integers are cast; an integer that would be rounded is an
/// error.
///
/// One output takes labels ±1, 0/1 or bool. K outputs take [..., K] targets of ±1, or class
/// indices. Except in a network, they are K one-against-the-rest problems.
class Classifier {
 public:
  virtual ~Classifier() = default;

  /// The scores, [..., outputs]. Like nn::Linear, it follows autocast and autograd, and a NaN in
  /// the input comes out as a NaN.
  virtual at::Tensor decision_function(const at::Tensor& x) const = 0;

  /// Trains in the model's own precision, without autograd. A model that trains by epochs goes on
  /// from its current weights. If it throws, they stay as they were.
  virtual History fit(const at::Tensor& x, const at::Tensor& y, const FitOptions& options = {}) = 0;

  /// The signs of the scores, in {−1, +1}, with sign(0) = +1.
  at::Tensor forward(const at::Tensor& x);

  /// The scores that `predict` uses: in the model's own precision, whatever autocast says, and
  /// outside any graph. Throws if the input or a score is NaN or infinite.
  at::Tensor checked_scores(const at::Tensor& x) const;

  /// Class indices, [...]: 0 or 1 with one output, else the highest score's.
  at::Tensor predict(const at::Tensor& x) const;

 private:
  /// Whether any NaN or infinite input gives such a score, which spares `predict` a pass over it.
  virtual bool scores_show_bad_input() const { return false; }
};

/// What `predict` makes of [..., outputs] scores.
at::Tensor classes_from_scores(const at::Tensor& scores);

/// What LogisticRegression's `predict_proba` makes of them: [..., classes], adding up to 1.
at::Tensor probabilities_from_scores(const at::Tensor& scores);

/// How a linear model stands on some labelled rows.
struct Assessment {
  at::Tensor scores;  // [rows, outputs]
  /// The least y·(w·x + b) / ‖w‖ over rows and outputs; negative if a row is misclassified.
  double margin = 0;
  /// What the model minimizes, summed over its outputs. For the perceptron that is −Σ y·score
  /// over the misclassified rows.
  double objective = 0;
};

/// A classifier whose scores are x·Wᵀ + b, for a `weight` of [out_features, in_features].
class LinearClassifier : public Classifier, public virtual WeightAndBias {
 public:
  at::Tensor decision_function(const at::Tensor& x) const override;

  Assessment assess(const at::Tensor& x, const at::Tensor& y,
                    const at::Tensor& row_weights = {}) const;
  double margin(const at::Tensor& x, const at::Tensor& y) const { return assess(x, y).margin; }
  double objective(const at::Tensor& x, const at::Tensor& y) const {
    return assess(x, y).objective;
  }

 private:
  bool scores_show_bad_input() const override { return true; }

  /// The objective's term for each y·score, and its term for the weights.
  virtual at::Tensor losses(const at::Tensor& signed_scores) const = 0;
  virtual double penalty() const { return 0; }
};

}  // namespace perceptron
