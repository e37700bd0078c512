#include "solvers/problem.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace perceptron::solvers {

double Problem::mean_square_length() const {
  return std::reduce(mean_squares.begin(), mean_squares.end());
}

double Problem::dot_weights(const Vector& a, const Vector& b) const {
  return std::transform_reduce(a.begin(), a.begin() + features, b.begin(), 0.0);
}

Vector Problem::margins(const Vector& line) {
  Vector result;
  kernels::score_rows(rows, signs, line, result);
  spend_on_rows(count());
  return result;
}

Vector Problem::combine(const Vector& alpha) {
  Terms terms;
  for (int64_t i = 0; i < count(); ++i) {
    if (alpha[i] != 0) terms.add(signs.rows[i], alpha[i] * sign(i));
  }
  Vector sum = zero_line();
  kernels::sum_rows(rows, terms, sum);
  spend_on_rows(terms.size());
  return sum;
}

double Problem::balance(Vector& alpha) const {
  std::array<double, 2> totals{};
  for (int64_t i = 0; i < count(); ++i) totals[sign(i) > 0 ? 1 : 0] += alpha[i];
  const double lighter = std::min(totals[0], totals[1]);
  for (double& total : totals) total = total > 0 ? lighter / total : 0;
  for (int64_t i = 0; i < count(); ++i) alpha[i] *= totals[sign(i) > 0 ? 1 : 0];
  return 2 * lighter;
}

}  // namespace perceptron::solvers
