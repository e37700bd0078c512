#include "perceptron/statistics.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <map>
#include <numeric>
#include <random>

#include "support/random.h"

namespace perceptron {

Estimate Estimate::student(std::span<const double> values, double overlap) {
  const auto count = static_cast<double>(values.size());
  Estimate estimate;
  estimate.mean_ = std::accumulate(values.begin(), values.end(), 0.0) / count;
  if (values.size() < 2) return estimate;
  double squares = 0;
  for (const double value : values) squares += std::pow(value - estimate.mean_, 2);
  estimate.degrees_of_freedom_ = count - 1;
  estimate.deviation_ = std::sqrt(squares / (count - 1));
  estimate.standard_error_ = estimate.deviation_ * std::sqrt(1 / count + overlap);
  return estimate;
}

Estimate Estimate::paired(std::span<const double> differences, double overlap, int64_t rows) {
  Estimate estimate = student(differences, overlap);
  if (estimate.deviation_ > 1e-12) return estimate;
  const double fraction = std::abs(estimate.mean_);
  const auto count = static_cast<double>(rows);
  estimate.standard_error_ = std::sqrt((fraction * (1 - fraction) + 1 / count) / count);
  return estimate;
}

// The differences take few values, so a resample is a count of each, whatever the number of rows.
Estimate Estimate::bootstrap(std::span<const double> differences, uint64_t seed) {
  constexpr int kResamples = 10'000;
  Estimate estimate = student(differences);
  std::map<double, int64_t> counts{{-1, 1}, {1, 1}};
  for (const double difference : differences) ++counts[difference];
  Random random(seed);
  for (int resample = 0; resample < kResamples; ++resample) {
    int64_t rows_left = std::ssize(differences) + 2;
    int64_t draws_left = rows_left;
    double sum = 0;
    for (const auto& [value, count] : counts) {
      const double chance = static_cast<double>(count) / static_cast<double>(rows_left);
      const int64_t drawn = std::binomial_distribution<int64_t>(draws_left, chance)(random);
      sum += value * static_cast<double>(drawn);
      draws_left -= drawn;
      rows_left -= count;
    }
    estimate.resampled_means_.push_back(sum / static_cast<double>(differences.size() + 2));
  }
  std::ranges::sort(estimate.resampled_means_);
  return estimate;
}

Interval Estimate::interval(double confidence) const {
  const double tail = (1 - confidence) / 2;
  if (!resampled_means_.empty()) {
    const auto outside = static_cast<size_t>(tail * static_cast<double>(resampled_means_.size()));
    return {resampled_means_[outside], resampled_means_.rbegin()[static_cast<int64_t>(outside)]};
  }
  if (degrees_of_freedom_ == 0) return {-INFINITY, INFINITY};
  const double reach =
      standard_error_ * quantile(boost::math::students_t(degrees_of_freedom_), 1 - tail);
  return {mean_ - reach, mean_ + reach};
}

double Estimate::p_value() const {
  if (!resampled_means_.empty()) {
    const auto beyond =
        std::ranges::count_if(resampled_means_, [&](double m) { return m * mean_ <= 0; });
    return std::min(
        1.0, 2 * static_cast<double>(beyond + 1) / static_cast<double>(resampled_means_.size()));
  }
  if (degrees_of_freedom_ == 0 || mean_ == 0) return 1;
  if (standard_error_ == 0) return 0;
  return 2 * cdf(boost::math::students_t(degrees_of_freedom_), -std::abs(mean_) / standard_error_);
}

std::vector<HolmResult> holm(std::span<const Estimate> estimates) {
  std::vector<std::pair<double, size_t>> by_p(estimates.size());
  for (size_t i = 0; i < estimates.size(); ++i) by_p[i] = {estimates[i].p_value(), i};
  std::ranges::sort(by_p);

  std::vector<HolmResult> results(estimates.size());
  auto untested = static_cast<double>(estimates.size());
  double rivals = untested;  // It stops falling at the first test that fails.
  double adjusted = 0;
  for (const auto& [p, i] : by_p) {
    adjusted = std::clamp(p * untested--, adjusted, 1.0);
    const bool significant = adjusted < 1 - kConfidence;
    results[i] = {adjusted, estimates[i].interval(1 - (1 - kConfidence) / rivals), significant};
    if (significant) --rivals;
  }
  return results;
}

}  // namespace perceptron
