#include "solvers/newton.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace perceptron::solvers {
namespace {

double dot(const Vector& a, const Vector& b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0);
}

void add_scaled(Vector& to, double scale, const Vector& from) {
  for (size_t j = 0; j < to.size(); ++j) to[j] += scale * from[j];
}

double factor_work(const Problem& problem) {
  return std::pow(static_cast<double>(problem.features + 1), 3) / 6;
}

/// H = ridge·I + Σ curvature·x̃ x̃ᵀ, and a cheap stand-in for its inverse: the Cholesky factor of
/// H itself, of H from a sample of the rows, or an estimate of its diagonal.
class Hessian {
 public:
  Hessian(Problem& problem, const Terms& curved, double ridge)
      : problem_(problem), curved_(curved), ridge_(ridge), size_(problem.features + 1) {
    const double total = std::reduce(curved.coefficients.begin(), curved.coefficients.end());
    bias_floor_ = total > 0 ? 0 : 1e-6;  // With no curved row, nothing else bounds the bias's step.
    diagonal_ = problem.zero_line();
    for (int64_t j = 0; j < size_; ++j) diagonal_[j] = total * problem.mean_squares[j];
    if (can_factor(problem)) build_factor();
  }

  /// Solves H·x = b, by preconditioned conjugate gradients unless the factor is H's own.
  Vector solve(Vector residual) {
    Vector direction = precondition(residual);
    if (exact_) return direction;
    Vector x = problem_.zero_line();
    double size = dot(residual, direction);
    const double target = 1e-2 * size;
    for (int64_t i = 0; i < 10 * size_ && size > target && problem_.work_left > 0; ++i) {
      const Vector product = times(direction);
      const double curvature = dot(direction, product);
      if (curvature <= 0) return i == 0 ? direction : x;
      add_scaled(x, size / curvature, direction);
      add_scaled(residual, -size / curvature, product);
      Vector next = precondition(residual);
      const double previous = std::exchange(size, dot(residual, next));
      add_scaled(next, size / previous, direction);
      direction = std::move(next);
    }
    return x;
  }

 private:
  double own_term(int64_t j) const { return j < problem_.features ? ridge_ : bias_floor_; }

  void build_factor() {
    // Twenty rows a feature make a good preconditioner, at the cost of a few products with H.
    const int64_t every = std::max<int64_t>(1, curved_.size() / (20 * size_ + 2000));
    exact_ = every == 1;
    Terms sample;
    for (int64_t j = 0; j < curved_.size(); j += every) {
      sample.add(curved_.rows[j], curved_.coefficients[j] * static_cast<double>(every));
    }
    const int64_t stride = kernels::padded(size_);
    factor_.resize(stride * stride);
    kernels::sum_gram(problem_.rows, sample, factor_);
    for (int64_t j = 0; j < size_; ++j) {
      double& entry = factor_[j * stride + j];
      if (!exact_) entry = std::max(entry, 0.1 * diagonal_[j]);  // It may miss a rare feature.
      entry += own_term(j);
    }
    kernels::factor(factor_, size_);
    problem_.work_left -= factor_work(problem_);
    problem_.spend_on_rows(sample.size() * static_cast<int64_t>(1 + problem_.row_length / 8));
  }

  Vector precondition(Vector v) const {
    if (!factor_.empty()) {
      kernels::solve_factored(factor_, size_, v);
      return v;
    }
    for (int64_t j = 0; j < size_; ++j) v[j] /= own_term(j) + diagonal_[j] + 1e-300;
    return v;
  }

  Vector times(const Vector& v) {
    Vector product = problem_.zero_line();
    for (int64_t j = 0; j < size_; ++j) product[j] = own_term(j) * v[j];
    kernels::apply_gram(problem_.rows, curved_, v, product);
    problem_.spend_on_rows(2 * curved_.size());
    problem_.work_left -= 10 * static_cast<double>(size_) + static_cast<double>(factor_.size());
    return product;
  }

  Problem& problem_;
  const Terms& curved_;
  double ridge_;
  int64_t size_;
  double bias_floor_ = 0;
  bool exact_ = false;
  Vector diagonal_, factor_;
};

}  // namespace

bool can_factor(const Problem& problem) {
  const double pass = static_cast<double>(problem.count()) * problem.row_length;
  return problem.features <= 256 || (problem.features <= 2048 && factor_work(problem) < 200 * pass);
}

Newton::Newton(Problem& problem, kernels::RowLoss loss, double ridge, Vector start)
    : problem_(problem),
      loss_(std::move(loss)),
      ridge_(ridge),
      line_(std::move(start)),
      margins_(problem.margins(line_)),
      change_(margins_.size()),
      pulls_(margins_.size()),
      curvatures_(margins_.size()),
      combined_pulls_(margins_.size()),
      combination_(problem.zero_line()) {
  kernels::evaluate(loss_, margins_, change_, 0, pulls_, curvatures_);
}

void Newton::recenter(double sharpness) {
  loss_.center = pulls_;
  loss_.sharpness = sharpness;
  kernels::evaluate(loss_, margins_, change_, 0, pulls_, curvatures_);
}

// With a hinge most pulls stay at 0 or C, so only the few rows that moved are summed again.
void Newton::collect() {
  moved_.clear();
  curved_.clear();
  for (int64_t i = 0; i < problem_.count(); ++i) {
    const double moved = pulls_[i] - std::exchange(combined_pulls_[i], pulls_[i]);
    if (moved != 0) moved_.add(problem_.signs.rows[i], moved * problem_.sign(i));
    if (curvatures_[i] > 1e-12 * problem_.cost[i] || curvatures_[i] == loss_.sharpness) {
      curved_.add(problem_.signs.rows[i], curvatures_[i]);
    }
  }
  kernels::sum_rows(problem_.rows, moved_, combination_);
  problem_.spend_on_rows(moved_.size());
}

double Newton::step() {
  collect();
  Vector downhill = combination_;
  for (int64_t j = 0; j < problem_.features; ++j) downhill[j] -= ridge_ * line_[j];
  const Vector direction = Hessian(problem_, curved_, ridge_).solve(downhill);
  const double decrement = dot(downhill, direction);
  if (!(decrement > 0)) return 0;

  kernels::score_rows(problem_.rows, problem_.signs, direction, change_);
  problem_.spend_on_rows(problem_.count());
  const double length = search(direction, -decrement);
  add_scaled(line_, length, direction);
  add_scaled(margins_, length, change_);
  return decrement;
}

// The objective is convex along the direction, so this brackets the root of its derivative.
double Newton::search(const Vector& direction, double slope_at_zero) {
  const double along = ridge_ * problem_.dot_weights(line_, direction);
  const double square = ridge_ * problem_.dot_weights(direction, direction);
  double low = 0;
  double high = kInfinity;
  double t = 1;
  for (int tries = 1;; ++tries) {
    const auto [first, second] =
        kernels::evaluate(loss_, margins_, change_, t, pulls_, curvatures_);
    problem_.work_left -= 8 * static_cast<double>(problem_.count());
    const double slope = along + t * square + first;
    if (std::abs(slope) <= -0.02 * slope_at_zero || tries == 50) return t;
    (slope < 0 ? low : high) = t;
    const double guess = t - slope / (square + second);
    t = guess > low && guess < high ? guess : high < kInfinity ? (low + high) / 2 : 2 * t;
  }
}

}  // namespace perceptron::solvers
