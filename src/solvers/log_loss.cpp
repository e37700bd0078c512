// Minimizes ½‖w‖² + Σ cost·log(1 + exp(−y·(w·x + b))) by nonlinear conjugate gradients, and by
// Newton's method once those slow down. Stops when the dual,
// Σ cost·entropy(α / cost) − ½‖Σ α·y·x‖² with Σ α·y = 0, is within the tolerance.

#include <numeric>
#include <utility>

#include "solvers/newton.h"

namespace perceptron::solvers {
namespace {

/// Rough steps go on while each shrinks the decrement to this fraction. Beyond it, Newton's dearer
/// steps are the quicker way.
constexpr double kRoughProgress = 0.5;
/// A certificate costs a pass, so it is tried only when the gradient promises a gap within this
/// many tolerances.
constexpr double kCertifyWithin = 2;
/// A guard against rounding only: the method ends in tens of steps.
constexpr int kMaxLogisticSteps = 300;

Certified certify(Problem& problem, const Newton& newton) {
  Certified result{.weights = newton.weights(), .alpha = newton.alpha()};
  problem.balance(result.alpha);
  const Vector w = problem.combine(result.alpha);
  const auto [loss, entropy] = simd::logistic_totals(problem.cost, newton.margins(), result.alpha);
  result.objective = loss + problem.dot_without_bias(result.weights, result.weights) / 2;
  result.lower_bound = entropy - problem.dot_without_bias(w, w) / 2;
  return result;
}

}  // namespace

Certified solve_log_loss(Problem& problem) {
  Newton newton(problem, {.logistic = true, .cost = problem.cost, .center = {}}, /*ridge=*/1,
                problem.zero_weights());
  double decrement = kInfinity;
  bool refine = false;
  for (int steps = 1;; ++steps) {
    const double before = std::exchange(decrement, refine ? newton.step() : newton.rough_step());
    const bool stuck = refine && decrement == 0;
    refine = refine || decrement > kRoughProgress * before || decrement == 0;
    // A row's alpha never exceeds its loss, so this is a cheap floor under the objective.
    double floor = problem.dot_without_bias(newton.weights(), newton.weights()) / 2;
    floor += std::reduce(newton.alpha().begin(), newton.alpha().end());
    const bool last = !problem.has_work() || steps == kMaxLogisticSteps || stuck;
    const double likely_gap = problem.dot_without_bias(newton.descent(), newton.descent()) / 2;
    if (!last && likely_gap > kCertifyWithin * problem.tolerance * floor) continue;
    Certified result = certify(problem, newton);
    if (last || result.within(problem.tolerance)) return result;
  }
}

}  // namespace perceptron::solvers
