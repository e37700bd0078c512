#include "solvers/hessian.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace perceptron::solvers {
namespace {

/// A factor is built from a sample of the rows. More rows make a better preconditioner, at a cost
/// of features² each.
constexpr int64_t kFactorRowsPerFeature = 20;
constexpr int64_t kFactorExtraRows = 1000;
/// The sample may miss a rare feature, so its diagonal is at least this fraction of the estimate.
constexpr double kLeastDiagonal = 0.1;
/// A factor is affordable if it costs less than this many passes, or this much work in all.
constexpr double kAffordablePasses = 500;
constexpr double kAffordableWork = 1e7;
/// Overheads in multiply-adds: of a visit to a row, and of each entry of a vector or a factor.
constexpr double kRowOverhead = 20;
constexpr double kEntryOverhead = 10;
/// The work of a sparse row in a factor, over the square of its entries.
constexpr double kPairWork = 0.7;
/// Conjugate gradients stop when the squared residual has shrunk to this fraction. A more exact
/// direction saves fewer Newton steps than it costs.
constexpr double kResidualTarget = 1e-2;
/// Without rounding they would need one iteration for each weight.
constexpr int64_t kIterationsPerWeight = 10;
/// With no active row, nothing but this curvature bounds the bias's step.
constexpr double kLeastBiasCurvature = 1e-6;

int64_t sample_step(const Problem& problem, int64_t active) {
  return std::max<int64_t>(1,
                           active / (kFactorRowsPerFeature * problem.features + kFactorExtraRows));
}

}  // namespace

Hessian::Hessian(Problem& problem, double ridge, bool smooth)
    : problem_(problem),
      ridge_(ridge),
      size_(problem.features + 1),
      diagonal_(problem.zero_weights()),
      factor_always_(!smooth && can_factor(problem)) {}

bool Hessian::can_factor(const Problem& problem) {
  return factor_work(problem, 0) < kAffordableWork + kAffordablePasses * problem.pass_work();
}

double Hessian::factor_work(const Problem& problem, int64_t active) {
  if (problem.features > kMaxFactorFeatures) return kInfinity;
  const auto size = static_cast<double>(problem.features + 1);
  const int64_t sample = active / sample_step(problem, active);
  // A row goes into it by vectors. Very sparse ones go pair by pair, which costs more for each.
  const double row_work =
      std::min(size * size / 6, kPairWork * problem.row_length * problem.row_length);
  return size * size * (size / 6 + kEntryOverhead) + static_cast<double>(sample) * row_work;
}

double Hessian::product_work(const Terms& active) const {
  return static_cast<double>(active.size()) * (2 * problem_.row_length + kRowOverhead) +
         kEntryOverhead * static_cast<double>(size_) + static_cast<double>(factor_.size());
}

void Hessian::estimate(const Terms& active, Direction flat) {
  total_ = std::reduce(active.coefficients.begin(), active.coefficients.end());
  bias_floor_ = total_ > 0 ? 0 : kLeastBiasCurvature;
  double by_diagonal = 0;
  for (int64_t j = 0; j < size_; ++j) {
    diagonal_[j] = total_ * problem_.mean_squares[j];
    by_diagonal += (own_term(j) + diagonal_[j]) * flat.v[j] * flat.v[j];
  }
  const bool flatter = flat.curvature > 0 && flat.curvature < by_diagonal;
  const double scale = flatter ? std::sqrt(1 / flat.curvature - 1 / by_diagonal) : 0;
  flat_ = std::move(flat.v);
  for (double& entry : flat_) entry *= scale;
}

Vector Hessian::solve(const Terms& active, Direction flat, const Vector& b, bool refine) {
  estimate(active, std::move(flat));
  const double budget = factor_work(problem_, active.size());
  if (!factor_always_ && budget > spent_ + 2 * product_work(active)) {
    if (!refine) return precondition(b);
    const bool fresh = spent_ == 0 && !factor_.empty();
    Vector x = conjugate_gradients(active, b, budget);
    if (!x.empty()) return x;
    factor_always_ = fresh;  // The last factor did not serve even once.
  }
  build_factor(active);
  if (!refine || sample_step(problem_, active.size()) == 1) return precondition(b);
  return conjugate_gradients(active, b, kInfinity);
}

Vector Hessian::conjugate_gradients(const Terms& active, Vector residual, double budget) {
  Vector direction = precondition(residual);
  Vector x = problem_.zero_weights();
  double size = dot(residual, direction);
  const double target = kResidualTarget * size;
  for (int64_t i = 0; i < kIterationsPerWeight * size_ && size > target && problem_.has_work();
       ++i) {
    if (spent_ >= budget) return {};
    const Vector product = times(active, direction);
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

void Hessian::build_factor(const Terms& active) {
  const int64_t every = sample_step(problem_, active.size());
  // A row's chance is in proportion to its curvature. A sampled one stands for this much of that.
  const double share = total_ * static_cast<double>(every) / static_cast<double>(active.size());
  Terms sample;
  double owed = share;
  for (int64_t j = 0; j < active.size() && every > 1; ++j) {
    const double curvature = active.coefficients[j];
    if (curvature >= share) {
      sample.add(active.rows[j], curvature);
      continue;
    }
    owed += curvature;
    if (owed < share) continue;
    sample.add(active.rows[j], share);
    owed -= share;
  }
  const int64_t stride = simd::padded(size_);
  factor_.assign(stride * stride, 0);
  problem_.products->sum_gram(every > 1 ? sample : active, factor_);
  for (int64_t j = 0; j < size_; ++j) {
    double& entry = factor_[j * stride + j];
    if (every > 1) entry = std::max(entry, kLeastDiagonal * diagonal_[j]);
    entry += own_term(j);
  }
  simd::factor(factor_, size_);
  problem_.work_left -= factor_work(problem_, active.size());
  spent_ = 0;
}

Vector Hessian::precondition(Vector v) const {
  if (factor_.empty()) {
    const double along = dot(flat_, v);
    for (int64_t j = 0; j < size_; ++j) v[j] /= own_term(j) + diagonal_[j] + 1e-300;
    add_scaled(v, along, flat_);
  } else {
    simd::solve_factored(factor_, size_, v);
  }
  return v;
}

Vector Hessian::times(const Terms& active, const Vector& v) {
  Vector product = problem_.zero_weights();
  for (int64_t j = 0; j < size_; ++j) product[j] = own_term(j) * v[j];
  problem_.products->apply_gram(active, v, product);
  spent_ += product_work(active);
  problem_.work_left -= product_work(active);
  return product;
}

}  // namespace perceptron::solvers
