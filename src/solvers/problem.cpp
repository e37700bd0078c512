#include "solvers/problem.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace perceptron::solvers {

double dot(const Vector& a, const Vector& b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0);
}

void add_scaled(Vector& to, double scale, const Vector& from) {
  for (size_t j = 0; j < to.size(); ++j) to[j] += scale * from[j];
}

double Problem::mean_square_length() const {
  return std::reduce(mean_squares.begin(), mean_squares.end());
}

double Problem::dot_without_bias(const Vector& a, const Vector& b) const {
  return std::transform_reduce(a.begin(), a.begin() + features, b.begin(), 0.0);
}

Vector Problem::margins(const Vector& weights) {
  Vector result(simd::padded(count()));
  if (std::ranges::all_of(weights, [](double entry) { return entry == 0; })) return result;
  products->score_rows(signs, weights, result);
  spend_on_rows(count());
  return result;
}

Vector Problem::combine(const Vector& alpha) {
  Terms terms;
  gather(terms, [&](int64_t i) { return alpha[i] * sign(i); });
  Vector sum = zero_weights();
  products->sum_rows(terms, sum);
  spend_on_rows(terms.size());
  return sum;
}

double Problem::balance(Vector& alpha) const {
  const double total = std::reduce(alpha.begin(), alpha.end());
  const double excess = dot(signs.coefficients, alpha);
  const double balanced = total - std::abs(excess);
  const double shrink = balanced > 0 ? balanced / (total + std::abs(excess)) : 0;
  for (int64_t i = 0; i < count(); ++i) alpha[i] *= sign(i) * excess > 0 ? shrink : 1;
  return balanced;
}

}  // namespace perceptron::solvers
