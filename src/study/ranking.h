#pragma once

#include "perceptron/metrics.h"

namespace perceptron::study {

/// Rows of two classes in the order of their scores, and the metrics that need no threshold.
class Ranking {
 public:
  Ranking(const at::Tensor& scores, const at::Tensor& is_positive);

  const std::vector<Cut>& cuts() const { return cuts_; }
  bool has_both_classes() const { return positives_ > 0 && negatives_ > 0; }

  Measured auc() const;
  Measured average_precision() const;

 private:
  /// Gives each row the value at [its cut][whether it is positive].
  std::vector<double> by_row(const std::vector<std::array<double, 2>>& values) const;

  std::vector<Cut> cuts_;
  std::vector<int64_t> places_;  // by row: twice its cut, plus 1 if it is positive
  double positives_ = 0;
  double negatives_ = 0;
};

}  // namespace perceptron::study
