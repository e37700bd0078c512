#include "solvers/newton.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace perceptron::solvers {

namespace {

/// A line search ends when the slope has shrunk to this fraction. A try is cheap next to a step,
/// and conjugate gradients need a nearly exact search.
constexpr double kFlatSlope = 0.02;
/// And when the minimum seems to lie at this fraction of the step, or beyond.
constexpr double kLeastToMinimum = 0.8;
/// Enough bisections to use up a double's digits.
constexpr int kMaxTries = 50;
/// The work of one row's loss, in multiply-adds.
constexpr double kLossWork = 8;

}  // namespace

Newton::Newton(Problem& problem, simd::RowLoss loss, double ridge, Vector start, Vector held)
    : problem_(problem),
      loss_(std::move(loss)),
      ridge_(ridge),
      hessian_(problem, ridge, loss_.logistic),
      weights_(std::move(start)),
      held_(held.empty() ? problem.zero_weights() : std::move(held)),
      margins_(problem.margins(weights_)),
      change_(margins_.size()),
      alpha_(margins_.size()),
      curvatures_(margins_.size()),
      combined_alpha_(margins_.size()),
      combination_(held_) {
  simd::evaluate(loss_, margins_, change_, 0, alpha_, curvatures_);
}

// With a hinge most alphas stay at 0 or C, so only the few rows that moved are summed again.
void Newton::collect() {
  problem_.gather(moved_, [&](int64_t i) {
    return (alpha_[i] - std::exchange(combined_alpha_[i], alpha_[i])) * problem_.sign(i);
  });
  problem_.gather(active_, [&](int64_t i) { return curvatures_[i]; });
  problem_.products->sum_rows(moved_, combination_);
  problem_.spend_on_rows(moved_.size());
}

const Vector& Newton::descent() {
  if (!descent_.empty()) return descent_;
  collect();
  descent_ = combination_;
  for (int64_t j = 0; j < problem_.features; ++j) descent_[j] -= ridge_ * weights_[j];
  return descent_;
}

Vector Newton::solve(bool refine) {
  descent();
  // The active rows are those near the boundary, so H is far flatter along w than across it.
  double curvature = ridge_ * problem_.dot_without_bias(weights_, weights_);
#pragma omp simd reduction(+ : curvature)
  for (size_t i = 0; i < margins_.size(); ++i)
    curvature += curvatures_[i] * margins_[i] * margins_[i];
  return hessian_.solve(active_, {weights_, curvature}, descent_, refine);
}

double Newton::step() {
  return advance(solve(/*refine=*/true));
}

double Newton::rough_step() {
  Vector direction = solve(/*refine=*/false);
  const double size = dot(descent_, direction);
  if (last_rough_.size > 0) {
    const double kept = (size - dot(last_rough_.descent, direction)) / last_rough_.size;
    add_scaled(direction, std::max(0.0, kept), last_rough_.direction);
  }
  last_rough_ = {descent_, direction, size};
  return advance(direction);
}

double Newton::advance(const Vector& direction) {
  const double decrement = dot(descent_, direction);
  if (!(decrement > 0)) return 0;

  problem_.products->score_rows(problem_.signs, direction, change_);
  problem_.spend_on_rows(problem_.count());
  const double length = search(direction, -decrement);
  add_scaled(weights_, length, direction);
  add_scaled(margins_, length, change_);
  descent_.clear();
  return decrement;
}

// The objective is convex along the direction, so this brackets the root of its derivative.
double Newton::search(const Vector& direction, double slope_at_zero) {
  const double along =
      ridge_ * problem_.dot_without_bias(weights_, direction) - dot(held_, direction);
  const double square = ridge_ * problem_.dot_without_bias(direction, direction);
  double low = 0;
  double high = kInfinity;
  double t = 1;
  for (int tries = 1;; ++tries) {
    const auto [first, second] = simd::evaluate(loss_, margins_, change_, t, alpha_, curvatures_);
    problem_.work_left -= kLossWork * static_cast<double>(problem_.count());
    const double slope = along + t * square + first;
    const double guess = t - slope / (square + second);
    // Past the minimum a flat slope is not enough: the objective may have climbed for a long way.
    const bool near = slope <= 0 || guess >= kLeastToMinimum * t;
    if ((std::abs(slope) <= -kFlatSlope * slope_at_zero && near) || tries == kMaxTries) return t;
    (slope < 0 ? low : high) = t;
    const double split = high == kInfinity ? 2 * t
                         : low == 0        ? std::ldexp(high, -tries)
                                           : (low + high) / 2;
    t = guess > low && guess < high ? guess : split;
  }
}

}  // namespace perceptron::solvers
