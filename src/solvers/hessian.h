#pragma once

#include "solvers/problem.h"

namespace perceptron::solvers {

/// Solves with H = ridge·I + Σ curvature·x̃ x̃ᵀ, which changes at each of Newton's steps. The sum is
/// over the active rows, those whose loss has any curvature.
///
/// Conjugate gradients are cheap where H is well conditioned, and a Cholesky factor is sure where
/// it is not. So this runs them until they have cost as much as a factor would, then makes one,
/// and keeps that as their preconditioner for as long as it serves.
class Hessian {
 public:
  /// Unless the loss is `smooth`, H changes too much from step to step for that, and is factored
  /// each time if it can be.
  Hessian(Problem& problem, double ridge, bool smooth);

  /// Past this width a factor takes over 32 MB and a second.
  static constexpr int64_t kMaxFactorFeatures = 2048;

  static bool can_factor(const Problem& problem);

  struct Direction {
    Vector v;
    double curvature = 0;  // vᵀHv
  };

  /// H⁻¹·b, to about a tenth. Without `refine`, only the preconditioner's guess at it. Until there
  /// is a factor, that is the diagonal, corrected along a direction in which H is `flat`.
  Vector solve(const Terms& active, Direction flat, const Vector& b, bool refine);

  /// The work of a factor from this many active rows; infinite where it would be too large.
  static double factor_work(const Problem& problem, int64_t active);

 private:
  double own_term(int64_t j) const { return j < problem_.features ? ridge_ : bias_floor_; }
  double product_work(const Terms& active) const;
  void estimate(const Terms& active, Direction flat);
  void build_factor(const Terms& active);
  Vector precondition(Vector v) const;
  Vector times(const Terms& active, const Vector& v);

  /// Returns nothing if `spent_` reaches the budget first.
  Vector conjugate_gradients(const Terms& active, Vector residual, double budget);

  Problem& problem_;
  double ridge_;
  int64_t size_;
  double total_ = 0;  // of the curvatures
  double bias_floor_ = 0;
  Vector diagonal_;   // an estimate of the sum's
  Vector flat_;       // its outer product is added to the diagonal's inverse
  Vector factor_;     // of an earlier or sampled H, or empty
  double spent_ = 0;  // on conjugate gradients since that was made
  bool factor_always_;
};

}  // namespace perceptron::solvers
