#pragma once

#include "study/trial.h"

namespace perceptron::study {

/// Each model's metric by repeat and by test row, and from those the difference of any two.
///
/// Two things make a mean difference uncertain. The repeats' seeds and splits average out, as
/// var(repeats) / repeats. The rows do not, because all repeats share them: each row's mean
/// difference, over the repeats that test it, gives var(rows) / rows. The training rows add
/// one to three times that, for as many of them. Rows of one group count as one.
class Scoreboard {
 public:
  /// `y` and `groups` are of all the rows that are ever tested, or of one fresh sample.
  Scoreboard(const Comparison& comparison, const at::Tensor& y, const at::Tensor& groups);

  /// The order of the calls does not change any result.
  void add(int64_t repeat, const at::Tensor& rows, std::span<const std::optional<Scored>> scored);

  /// The gain of `a` over `b`, as one of `tests` comparisons. Only if they are `steady`, the same
  /// for every seed, can one repeat give an interval.
  Difference difference(size_t a, size_t b, double tests, bool steady) const;

 private:
  /// The variance that the rows give, and its degrees of freedom.
  std::pair<double, double> row_variance(size_t a, size_t b, bool only_complete) const;

  /// The fraction of the variance of a model's rows that comes from repeat to repeat, not from row
  /// to row.
  double instability(size_t m) const;

  /// Sums by row, over the repeats on which every model exists, or over the others.
  struct Sums {
    std::vector<double> times;
    std::vector<std::vector<double>> by_model, squares;
  };

  Design design_;
  Metric metric_;
  double sign_;                    // −1 where lower is better
  double tested_per_trained_ = 1;  // distinct rows
  double one_row_;                 // the most that one row's answer changes the metric
  std::vector<int64_t> groups_;
  std::vector<std::vector<std::optional<double>>> values_;  // [repeat][model]
  Sums complete_, partial_;
};

}  // namespace perceptron::study
