#pragma once

#include <span>

namespace perceptron {

constexpr double kConfidence = 0.95;

struct Interval {
  double low = 0;
  double high = 0;
};

/// A mean, and how far it can be trusted.
class Estimate {
 public:
  /// By Student's t. For results on overlapping splits of one dataset, `overlap` is test rows over
  /// training rows, which widens the variance as Nadeau and Bengio (2003) found it must be.
  static Estimate student(std::span<const double> values, double overlap = 0);

  /// The same mean with one more source of variance, independent of the others. The degrees of
  /// freedom are joined by Welch and Satterthwaite's formula.
  Estimate with_variance(double variance, double degrees_of_freedom) const;

  double mean() const { return mean_; }
  double deviation() const { return deviation_; }  // of the values; 0 for a single one

  /// Infinite where a single value leaves the variance unknown.
  Interval interval(double confidence = kConfidence) const;

  /// Two-sided, against a true mean of zero.
  double p_value() const;

 private:
  double mean_ = 0;
  double deviation_ = 0;
  double variance_ = 0;  // of the mean
  double degrees_of_freedom_ = 0;
};

}  // namespace perceptron
