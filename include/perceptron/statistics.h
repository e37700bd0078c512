#pragma once

#include <cstdint>
#include <span>
#include <vector>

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

  /// The same for differences in accuracy that rest on `rows` distinct rows. Where all are equal,
  /// it is only as sure as a fraction of that many rows can be.
  static Estimate paired(std::span<const double> differences, double overlap, int64_t rows);

  /// By the percentile bootstrap over paired differences in [−1, 1], one for each test row. One
  /// row is added each way, so that a handful of disagreements does not pass for certainty.
  static Estimate bootstrap(std::span<const double> differences, uint64_t seed);

  double mean() const { return mean_; }
  double deviation() const { return deviation_; }  // of the values; 0 for a single one

  /// Infinite where a single value leaves the variance unknown.
  Interval interval(double confidence = kConfidence) const;

  /// Two-sided, against a true mean of zero.
  double p_value() const;

 private:
  double mean_ = 0;
  double deviation_ = 0;
  double standard_error_ = 0;
  double degrees_of_freedom_ = 0;
  std::vector<double> resampled_means_;  // sorted
};

struct HolmResult {
  double p_value = 1;  // adjusted
  Interval interval;   // at the level of its step, so that it excludes zero just when significant
  bool significant = false;
};

/// Holm's step-down test: the chance of any false finding among them is at most 1 − kConfidence.
std::vector<HolmResult> holm(std::span<const Estimate> estimates);

}  // namespace perceptron
