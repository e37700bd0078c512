#pragma once

#include <ATen/core/Tensor.h>

#include <optional>
#include <string>
#include <vector>

#include "perceptron/names.h"

namespace perceptron {

/// F1, AUC and average precision are those of the last of two classes. With more, they are the mean
/// over the classes that occur, each against the rest. Only log-loss is better when lower.
enum class Metric : uint8_t {
  kAccuracy,
  kBalancedAccuracy,  // the mean recall of the classes that occur
  kF1,
  kAuc,               // the chance that a positive row outscores a negative one; a tie is a half
  kAveragePrecision,  // the mean, over positive rows, of the precision at that row's score
  kLogLoss,           // the mean of −ln(the probability of the row's class)
};

constexpr auto names_of(Metric /*tag*/) {
  return std::array{"accuracy", "balanced-accuracy", "f1", "auc", "average-precision", "log-loss"};
}

/// What a model says of some rows.
struct Answers {
  at::Tensor predicted;      // [rows], class indices
  at::Tensor scores;         // [rows, outputs]
  at::Tensor probabilities;  // [rows, classes], if the model gives any
};

struct Measured {
  double value = 0;  // NaN if it needs a class that no row has
  /// Each row's part in it: `value` plus the metric's influence function, as in DeLong's test for
  /// AUC. Their mean is `value`, and their variance over the row count estimates its variance.
  std::vector<double> by_row;
};

/// `actual` holds class indices.
Measured measure(Metric metric, const Answers& answers, const at::Tensor& actual);

/// The fraction of equal entries in two tensors of class indices.
double accuracy(const at::Tensor& predicted, const at::Tensor& actual);

/// Each is empty when its denominator is zero.
struct ClassScores {
  std::string name;
  int64_t rows = 0;
  std::optional<double> precision, recall, f1;
};

struct Evaluation {
  int64_t rows = 0;
  double accuracy = 0;
  double balanced_accuracy = 0;
  std::vector<ClassScores> classes;
  std::vector<std::vector<int64_t>> confusion;  // [actual][predicted]
  std::optional<double> auc, average_precision, log_loss;
};

/// From classes alone, which give no AUC, average precision or log-loss. See also decision.h.
Evaluation evaluate(const at::Tensor& predicted, const at::Tensor& actual,
                    const std::vector<std::string>& classes);

/// The rows that a threshold of `score` calls positive.
struct Cut {
  double score = 0;
  int64_t true_positives = 0;
  int64_t false_positives = 0;
};

/// One for each distinct score, from the highest down: the points of a ROC curve.
std::vector<Cut> cuts(const at::Tensor& scores, const at::Tensor& is_positive);

/// For each row, rows / (classes · the rows of its class), so that every class weighs the same.
at::Tensor balanced_weights(const at::Tensor& y);

}  // namespace perceptron
