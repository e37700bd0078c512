#pragma once

#include "study/trial.h"

namespace perceptron::study {

/// Each model's metric by repeat and by test row, and from those the difference of any two.
///
/// A mean difference is tested by Student's t. scoreboard.cpp derives each term of its variance.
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
  struct Variance {
    double value = 0;
    double degrees_of_freedom = 0;
  };
  /// The variance of the difference that comes from which rows were tested.
  Variance test_row_variance(size_t a, size_t b, bool only_complete) const;

  /// The variance that comes from which rows were trained on, as a multiple of the one above.
  double training_ratio(size_t a, size_t b) const;

  /// The share of the variance of a model's row values that lies within rows, from repeat to
  /// repeat.
  double within_row_share(size_t m) const;

  /// Sums by row, over the repeats on which every model exists, or over the others.
  struct Sums {
    std::vector<double> times;
    std::vector<std::vector<double>> by_model, squares;
  };

  Design design_;
  Metric metric_;
  double sign_;                    // −1 where lower is better
  double tested_per_trained_ = 1;  // distinct rows
  double row_weight_;              // the most that one row's answer changes the metric
  std::vector<int64_t> groups_;
  std::vector<std::vector<std::optional<double>>> values_;  // [repeat][model]
  Sums complete_, partial_;
};

}  // namespace perceptron::study
