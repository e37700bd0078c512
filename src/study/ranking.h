#pragma once

#include <functional>

#include "perceptron/metrics.h"

namespace perceptron::study {

/// The scores of two classes in order, and the metrics that need no threshold.
class Ranking {
 public:
  Ranking(const at::Tensor& scores, const at::Tensor& is_positive);

  bool has_both_classes() const { return !sorted_[0].empty() && !sorted_[1].empty(); }
  std::vector<Cut> cuts() const;

  double auc() const;
  double average_precision() const;
  Measured auc_by_row() const;
  Measured average_precision_by_row() const;

 private:
  /// Calls visit(the cut above, a cut) from the highest score down.
  template <class Visit>
  void for_cuts(const Visit& visit) const;

  /// Gives each row the value at [its cut][whether it is positive].
  std::vector<double> by_row(const std::vector<Cut>& all,
                             const std::vector<std::array<double, 2>>& values) const;

  at::Tensor scores_, is_positive_;
  std::array<std::vector<double>, 2>
      sorted_;  // the negative rows' and the positive rows', descending
  double positives_ = 0;
  double negatives_ = 0;
};

/// For [rows, outputs] scores: each class against the rest, or of two the last, where both occur.
void rank_each_class(const at::Tensor& scores, const at::Tensor& actual,
                     const std::function<void(const Ranking&)>& use);

}  // namespace perceptron::study
