#include "solvers/newton.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace perceptron::solvers {

Newton::Newton(Problem& problem, kernels::RowLoss loss, double ridge, Vector start)
    : problem_(problem),
      loss_(std::move(loss)),
      ridge_(ridge),
      hessian_(problem, ridge, loss_.logistic),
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
  downhill_.clear();
  kernels::evaluate(loss_, margins_, change_, 0, pulls_, curvatures_);
}

// With a hinge most pulls stay at 0 or C, so only the few rows that moved are summed again.
void Newton::collect() {
  problem_.gather(moved_, [&](int64_t i) {
    return (pulls_[i] - std::exchange(combined_pulls_[i], pulls_[i])) * problem_.sign(i);
  });
  problem_.gather(curved_, [&](int64_t i) { return curvatures_[i]; });
  kernels::sum_rows(problem_.rows, moved_, combination_);
  problem_.spend_on_rows(moved_.size());
}

const Vector& Newton::downhill() {
  if (!downhill_.empty()) return downhill_;
  collect();
  downhill_ = combination_;
  for (int64_t j = 0; j < problem_.features; ++j) downhill_[j] -= ridge_ * line_[j];
  return downhill_;
}

Vector Newton::solve(bool refine) {
  downhill();
  // The curved rows are those near the line, so H is far flatter along the line than across it.
  double curvature = ridge_ * problem_.dot_weights(line_, line_);
#pragma omp simd reduction(+ : curvature)
  for (size_t i = 0; i < margins_.size(); ++i)
    curvature += curvatures_[i] * margins_[i] * margins_[i];
  return hessian_.solve(curved_, {line_, curvature}, downhill_, refine);
}

double Newton::step() {
  return advance(solve(/*refine=*/true));
}

double Newton::rough_step() {
  Vector direction = solve(/*refine=*/false);
  const double size = dot(downhill_, direction);
  if (last_rough_.size > 0) {
    const double kept = (size - dot(last_rough_.downhill, direction)) / last_rough_.size;
    add_scaled(direction, std::max(0.0, kept), last_rough_.direction);
  }
  last_rough_ = {downhill_, direction, size};
  return advance(direction);
}

double Newton::advance(const Vector& direction) {
  const double decrement = dot(downhill_, direction);
  if (!(decrement > 0)) return 0;

  kernels::score_rows(problem_.rows, problem_.signs, direction, change_);
  problem_.spend_on_rows(problem_.count());
  const double length = search(direction, -decrement);
  add_scaled(line_, length, direction);
  add_scaled(margins_, length, change_);
  downhill_.clear();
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
