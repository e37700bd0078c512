// Minimizes ½‖w‖² + Σ cost·max(0, 1 − y·(w·x + b)); with infinite costs, the hard-margin SVM.
// Stops when the dual, Σ α − ½‖Σ α·y·x‖² with 0 ≤ α ≤ cost and Σ α·y = 0, is within the tolerance.
//
// The method is the augmented Lagrangian with Newton steps inside (Rockafellar, 1976), which does
// not mind badly conditioned data. Its later rounds work only on the rows near the margin. Wide
// data first gets dual coordinate descent (Hsieh et al., 2008) with momentum, which is much quicker
// where it works at all, and hands its point over when its part of the work runs out.

#include "solvers/hinge.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "solvers/hessian.h"

namespace perceptron::solvers {
namespace {

/// Coordinate descent's budget is the work of this many Newton steps, which is about a whole solve
/// by that method.
constexpr double kDescentBudgetSteps = 20;
/// It is skipped if that buys fewer sweeps than it ever needs, and it gives up after the most.
constexpr double kLeastSweeps = 20;
constexpr double kMostSweeps = 500;
/// The overhead of a visit to a row, in multiply-adds.
constexpr double kVisitOverhead = 40;

bool is_hard(const Problem& problem) {
  return problem.cost[0] == kInfinity;
}

/// Centers a separator between the classes and scales its least margin to 1. False for weights
/// that do not separate.
bool normalize(const Problem& problem, Vector& weights, const Vector& margins) {
  double negative = kInfinity;
  double positive = kInfinity;
  for (int64_t i = 0; i < problem.count(); ++i) {
    double& least = problem.sign(i) > 0 ? positive : negative;
    least = std::min(least, margins[i]);
  }
  if (negative + positive <= 0) return false;
  weights[problem.features] += (negative - positive) / 2;
  for (double& entry : weights) entry *= 2 / (negative + positive);
  return true;
}

Certified improve(Problem& problem, Certified best) {
  const double step = problem.pass_work() + usual_factor_work(problem);
  const double sweeps = std::min(
      kMostSweeps,
      kDescentBudgetSteps * step /
          (2 * problem.pass_work() + kVisitOverhead * static_cast<double>(problem.count())));
  if (sweeps >= kLeastSweeps && problem.products->rows() != nullptr)
    descend_coordinates(problem, std::llround(sweeps) * problem.count(), best);
  if (!best.within(problem.tolerance)) augment_lagrangian(problem, best);
  return best;
}

}  // namespace

void offer_weights(const Problem& problem, Vector weights, const Vector& margins, Certified& best) {
  double loss = 0;
  if (is_hard(problem)) {
    if (!normalize(problem, weights, margins)) return;
  } else {
    for (int64_t i = 0; i < problem.count(); ++i) {
      loss += problem.cost[i] * std::max(0.0, 1 - margins[i]);
    }
  }
  const double objective = problem.dot_without_bias(weights, weights) / 2 + loss;
  if (objective >= best.objective) return;
  best.objective = objective;
  best.weights = std::move(weights);
}

void offer_dual(Problem& problem, Vector alpha, Certified& best) {
  const double total = problem.balance(alpha);
  const Vector w = problem.combine(alpha);
  const double square = problem.dot_without_bias(w, w);
  // With no upper bound on α, its best multiple is a dual point too.
  const double bound = is_hard(problem) ? total * total / (2 * square) : total - square / 2;
  if (!(bound > best.lower_bound)) return;
  best.lower_bound = bound;
  best.alpha = std::move(alpha);
}

double usual_factor_work(const Problem& problem) {
  return Hessian::factor_work(problem, std::min(problem.count(), 2 * problem.features));
}

Certified solve_hinge(Problem& problem) {
  return improve(problem, {});
}

Certified solve_hard_margin(Problem& problem, const Vector& separator) {
  Certified fallback;  // So that the answer separates, wherever the work runs out.
  offer_weights(problem, separator, problem.margins(separator), fallback);
  return improve(problem, std::move(fallback));
}

}  // namespace perceptron::solvers
