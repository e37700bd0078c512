// Minimizes ½‖w‖² + Σ cost·log(1 + exp(−y·(w·x + b))) by nonlinear conjugate gradients, and by
// Newton's method once those slow down. Stops when the dual,
// Σ cost·entropy(α / cost) − ½‖Σ α·y·x‖² with Σ α·y = 0, is within the tolerance.

#include <numeric>
#include <utility>

#include "solvers/newton.h"

namespace perceptron::solvers {
namespace {

Certified certify(Problem& problem, const Newton& newton) {
  Certified result{.line = newton.line(), .alpha = newton.pulls()};
  problem.balance(result.alpha);
  const Vector w = problem.combine(result.alpha);
  const auto [loss, entropy] =
      kernels::logistic_totals(problem.cost, newton.margins(), result.alpha);
  result.objective = loss + problem.dot_weights(result.line, result.line) / 2;
  result.lower_bound = entropy - problem.dot_weights(w, w) / 2;
  return result;
}

}  // namespace

Certified solve_log_loss(Problem& problem) {
  Newton newton(problem, {.logistic = true, .cost = problem.cost, .center = {}}, /*ridge=*/1,
                problem.zero_line());
  double decrement = kInfinity;
  bool refine = false;  // Rough steps go on while they make headway.
  for (int steps = 1;; ++steps) {
    const double before = std::exchange(decrement, refine ? newton.step() : newton.rough_step());
    const bool stuck = refine && decrement == 0;
    refine = refine || decrement > 0.5 * before || decrement == 0;
    // A row's pull never exceeds its loss, so this is a cheap floor under the objective.
    double floor = problem.dot_weights(newton.line(), newton.line()) / 2;
    floor += std::reduce(newton.pulls().begin(), newton.pulls().end());
    const bool last = problem.work_left <= 0 || steps == 300 || stuck;
    if (!last && decrement > 100 * problem.tolerance * floor) continue;
    Certified result = certify(problem, newton);
    if (last || result.within(problem.tolerance)) return result;
  }
}

}  // namespace perceptron::solvers
