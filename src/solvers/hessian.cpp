#include "solvers/hessian.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace perceptron::solvers {
namespace {

/// Twenty rows a feature make a good preconditioner, so a factor takes only every n-th.
int64_t sample_step(const Problem& problem, int64_t curved) {
  return std::max<int64_t>(1, curved / (20 * problem.features + 1000));
}

}  // namespace

Hessian::Hessian(Problem& problem, double ridge, bool smooth)
    : problem_(problem),
      ridge_(ridge),
      size_(problem.features + 1),
      diagonal_(problem.zero_line()),
      factor_always_(!smooth && can_factor(problem)) {}

bool Hessian::can_factor(const Problem& problem) {
  return factor_work(problem, 0) < 1e7 + 500 * problem.pass_work();
}

double Hessian::factor_work(const Problem& problem, int64_t curved) {
  if (problem.features > 2048) return kInfinity;
  const auto size = static_cast<double>(problem.features + 1);
  const int64_t sample = curved / sample_step(problem, curved);
  return size * size * (size / 6 + 10) +
         static_cast<double>(sample) * problem.row_length * problem.row_length / 6;
}

double Hessian::product_work(const Terms& curved) const {
  return static_cast<double>(curved.size()) * (2 * problem_.row_length + 20) +
         static_cast<double>(10 * size_) + static_cast<double>(factor_.size());
}

void Hessian::estimate(const Terms& curved, Direction flat) {
  const double total = std::reduce(curved.coefficients.begin(), curved.coefficients.end());
  bias_floor_ = total > 0 ? 0 : 1e-6;  // With no curved row, nothing else bounds the bias's step.
  double by_diagonal = 0;
  for (int64_t j = 0; j < size_; ++j) {
    diagonal_[j] = total * problem_.mean_squares[j];
    by_diagonal += (own_term(j) + diagonal_[j]) * flat.v[j] * flat.v[j];
  }
  const bool flatter = flat.curvature > 0 && flat.curvature < by_diagonal;
  const double scale = flatter ? std::sqrt(1 / flat.curvature - 1 / by_diagonal) : 0;
  flat_ = std::move(flat.v);
  for (double& entry : flat_) entry *= scale;
}

Vector Hessian::solve(const Terms& curved, Direction flat, const Vector& b, bool refine) {
  estimate(curved, std::move(flat));
  const double budget = factor_work(problem_, curved.size());
  if (!factor_always_ && budget > spent_ + 2 * product_work(curved)) {
    if (!refine) return precondition(b);
    const bool fresh = spent_ == 0 && !factor_.empty();
    Vector x = conjugate_gradients(curved, b, budget);
    if (!x.empty()) return x;
    factor_always_ = fresh;  // The last factor did not serve even once.
  }
  build_factor(curved);
  if (!refine || sample_step(problem_, curved.size()) == 1) return precondition(b);
  return conjugate_gradients(curved, b, kInfinity);
}

Vector Hessian::conjugate_gradients(const Terms& curved, Vector residual, double budget) {
  Vector direction = precondition(residual);
  Vector x = problem_.zero_line();
  double size = dot(residual, direction);
  const double target = 1e-2 * size;
  for (int64_t i = 0; i < 10 * size_ && size > target && problem_.work_left > 0; ++i) {
    if (spent_ >= budget) return {};
    const Vector product = times(curved, direction);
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

void Hessian::build_factor(const Terms& curved) {
  const int64_t every = sample_step(problem_, curved.size());
  Terms sample;
  for (int64_t j = 0; j < curved.size(); j += every) {
    sample.add(curved.rows[j], curved.coefficients[j] * static_cast<double>(every));
  }
  const int64_t stride = kernels::padded(size_);
  factor_.assign(stride * stride, 0);
  kernels::sum_gram(problem_.rows, sample, factor_);
  for (int64_t j = 0; j < size_; ++j) {
    double& entry = factor_[j * stride + j];
    if (every > 1) entry = std::max(entry, 0.1 * diagonal_[j]);  // It may miss a rare feature.
    entry += own_term(j);
  }
  kernels::factor(factor_, size_);
  problem_.work_left -= factor_work(problem_, curved.size());
  spent_ = 0;
}

Vector Hessian::precondition(Vector v) const {
  if (factor_.empty()) {
    const double along = dot(flat_, v);
    for (int64_t j = 0; j < size_; ++j) v[j] /= own_term(j) + diagonal_[j] + 1e-300;
    add_scaled(v, along, flat_);
  } else {
    kernels::solve_factored(factor_, size_, v);
  }
  return v;
}

Vector Hessian::times(const Terms& curved, const Vector& v) {
  Vector product = problem_.zero_line();
  for (int64_t j = 0; j < size_; ++j) product[j] = own_term(j) * v[j];
  kernels::apply_gram(problem_.rows, curved, v, product);
  spent_ += product_work(curved);
  problem_.work_left -= product_work(curved);
  return product;
}

}  // namespace perceptron::solvers
