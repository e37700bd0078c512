#pragma once

#include <deque>

#include "perceptron/metrics.h"

namespace perceptron::study {

/// The scores of two classes in order, and the metrics that need no threshold.
class Ranking {
 public:
  Ranking(const at::Tensor& scores, const at::Tensor& is_positive);

  /// For rows that come in parts: add them all, then sort. There are then no measures by row.
  Ranking() = default;
  void add(const at::Tensor& scores, const at::Tensor& is_positive);
  void sort();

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
  /// The negative rows' scores and the positive rows', descending. A deque grows without a copy.
  std::array<std::deque<double>, 2> sorted_;
  double positives_ = 0;
  double negatives_ = 0;
};

/// Whether each row is of the class that column k of the scores ranks: of two classes, the last.
at::Tensor is_ranked_class(const at::Tensor& scores, const at::Tensor& actual, int64_t k);

void check_paired(const at::Tensor& predicted, const at::Tensor& actual);

}  // namespace perceptron::study
