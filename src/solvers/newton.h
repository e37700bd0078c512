#pragma once

#include "simd/row_loss.h"
#include "solvers/hessian.h"

namespace perceptron::solvers {

/// Newton's method with a line search on  ridge·½‖w‖² + Σ loss(y·(w·x + b)).
/// All three solvers are this with a different loss, and the bias is free in each.
class Newton {
 public:
  /// `held` is Σ alpha·y·x̃ over any further rows, whose loss is taken to be linear.
  Newton(Problem& problem, simd::RowLoss loss, double ridge, Vector start, Vector held = {});

  /// Returns the Newton decrement, about twice the excess over the minimum before the step.
  double step();

  /// The same with only the preconditioner's guess at H⁻¹, at half the cost or less. A run of
  /// these is the method of conjugate gradients (Polak and Ribière, 1969).
  double rough_step();

  /// Minus the gradient.
  const Vector& descent();

  const Vector& weights() const { return weights_; }
  const Vector& margins() const { return margins_; }
  const Vector& alpha() const { return alpha_; }
  const simd::RowLoss& loss() const { return loss_; }

 private:
  Vector solve(bool refine);
  double advance(const Vector& direction);
  double search(const Vector& direction, double slope_at_zero);
  void collect();

  Problem& problem_;
  simd::RowLoss loss_;
  double ridge_;
  Hessian hessian_;
  Vector weights_, held_;
  Vector descent_;                                // empty until it is needed
  Vector margins_, change_, alpha_, curvatures_;  // by row
  Vector combined_alpha_, combination_;           // the alphas last summed, and their Σ alpha·y·x̃
  Terms moved_, active_;

  struct {
    Vector descent, direction;
    double size = 0;  // descent · H⁻¹ · descent
  } last_rough_;
};

}  // namespace perceptron::solvers
