// Minimizes ½‖w‖² + Σ cost·log(1 + exp(−y·(w·x + b))) by Newton's method. Stops when the dual,
// Σ cost·entropy(α / cost) − ½‖Σ α·y·x‖² with Σ α·y = 0, is within the tolerance.

#include <algorithm>
#include <cmath>

#include "solvers/newton.h"

namespace perceptron::solvers {
namespace {

double entropy(double p) {
  return p <= 0 || p >= 1 ? 0 : -p * std::log(p) - (1 - p) * std::log1p(-p);
}

Certified certify(Problem& problem, const Newton& newton) {
  Certified result{.line = newton.line(), .alpha = newton.pulls()};
  problem.balance(result.alpha);
  const Vector w = problem.combine(result.alpha);
  result.objective = problem.dot_weights(result.line, result.line) / 2;
  result.lower_bound = -problem.dot_weights(w, w) / 2;
  for (int64_t i = 0; i < problem.count(); ++i) {
    const double m = newton.margins()[i];
    const double cost = problem.cost[i];
    result.objective += cost * (std::max(-m, 0.0) + std::log1p(std::exp(-std::abs(m))));
    result.lower_bound += cost * entropy(result.alpha[i] / cost);
  }
  return result;
}

}  // namespace

Certified solve_log_loss(Problem& problem) {
  Newton newton(problem, {.logistic = true, .cost = problem.cost, .center = {}}, /*ridge=*/1,
                problem.zero_line());
  for (int steps = 1;; ++steps) {
    const double decrement = newton.step();
    // A row's pull never exceeds its loss, so this is a cheap floor under the objective.
    double floor = problem.dot_weights(newton.line(), newton.line()) / 2;
    for (const double pull : newton.pulls()) floor += pull;
    const bool last = problem.work_left <= 0 || steps == 300 || decrement == 0;
    if (!last && decrement > 100 * problem.tolerance * floor) continue;
    Certified result = certify(problem, newton);
    if (last || result.within(problem.tolerance)) return result;
  }
}

}  // namespace perceptron::solvers
