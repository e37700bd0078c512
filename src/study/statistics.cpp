#include "perceptron/statistics.h"

#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>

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
  estimate.variance_ = squares / (count - 1) * (1 / count + overlap);
  return estimate;
}

Estimate Estimate::with_variance(double variance, double degrees_of_freedom) const {
  Estimate joined = *this;
  joined.variance_ += variance;
  joined.degrees_of_freedom_ = degrees_of_freedom;
  if (variance_ == 0) return joined;
  const double own = variance_ / joined.variance_;
  joined.degrees_of_freedom_ =
      1 / (own * own / degrees_of_freedom_ + (1 - own) * (1 - own) / degrees_of_freedom);
  return joined;
}

Interval Estimate::interval(double confidence) const {
  if (!(degrees_of_freedom_ > 0)) return {-INFINITY, INFINITY};
  const double reach = std::sqrt(variance_) *
                       quantile(boost::math::students_t(degrees_of_freedom_), (1 + confidence) / 2);
  return {mean_ - reach, mean_ + reach};
}

double Estimate::p_value() const {
  if (!(degrees_of_freedom_ > 0) || mean_ == 0) return 1;
  if (variance_ == 0) return 0;
  return 2 *
         cdf(boost::math::students_t(degrees_of_freedom_), -std::abs(mean_) / std::sqrt(variance_));
}

}  // namespace perceptron
