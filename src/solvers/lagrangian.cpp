// The augmented Lagrangian for the SVM. The hinge is rounded over a range of cost / sharpness. A
// sharper one needs fewer rounds, and more Newton steps in each.

#include <algorithm>
#include <cmath>
#include <utility>

#include "solvers/hinge.h"
#include "solvers/newton.h"

namespace perceptron::solvers {
namespace {

/// The first and the last sharpness, times the mean ‖x‖². Past the last, H has no digits left.
constexpr double kFirstSharpness = 10;
constexpr double kMostSharpness = 1e11;
/// It grows quickly after an easy round, slowly after a usual one, and not after a hard one.
constexpr int kEasySteps = 4;
constexpr int kHardSteps = 20;
constexpr double kQuickGrowth = 6;
constexpr double kSlowGrowth = 3;
/// The decrement is only an estimate of what a round can still gain, so it gets this safety factor.
constexpr double kDecrementSafety = 10;
/// A round leaves out the rows whose margin would have to change by more than this fraction of the
/// last round's typical change. More makes its steps dearer, and less needs more rounds.
constexpr double kReach = 0.25;
/// That begins below this duality gap, and ends for good if a round leaves this much of the gap.
constexpr double kNarrowingGap = 0.2;
constexpr double kNarrowProgress = 0.9;
/// Where a factor costs more passes than this, all rows stay in: a step would gain little.
constexpr double kNarrowingPasses = 10;
/// Guards against rounding only.
constexpr int kMaxRounds = 200;
constexpr int kMaxStepsPerRound = 100;

/// The mean ‖x‖² + 1 as it would be if each column had the geometric mean of their sizes.
double typical_square_length(const Problem& problem) {
  double logs = 0;
  double columns = 0;
  for (const double square : problem.mean_squares) {
    if (square <= 0) continue;
    logs += std::log(square);
    ++columns;
  }
  return 1 + columns * std::exp(logs / columns);
}

struct Iterate {
  Vector weights, margins, alpha;
};

Iterate iterate_at(Problem& problem, const Certified& best) {
  Iterate at{best.alpha.empty() || best.weights.empty() ? problem.zero_weights() : best.weights};
  at.margins = problem.margins(at.weights);
  at.alpha = best.alpha;
  at.alpha.resize(problem.cost.size());
  return at;
}

/// The rows whose α may move if no margin changes by more than `reach`. All of them, if those few
/// could not bring Σ α·y to zero.
Problem rows_within(const Problem& problem, double reach, const Iterate& at) {
  Problem near{
      problem.products,  problem.features,  problem.row_length, problem.mean_squares, {}, {},
      problem.tolerance, problem.work_left, problem.interrupt};
  problem.gather(near.signs, [&](int64_t i) {
    const bool at_zero = at.alpha[i] == 0 && at.margins[i] > 1 + reach;
    const bool at_cost = at.alpha[i] == problem.cost[i] && at.margins[i] < 1 - reach;
    return at_zero || at_cost ? 0 : problem.sign(i);
  });
  near.cost.resize(simd::padded(near.count()));
  double lowest = dot(problem.signs.coefficients, at.alpha);
  double highest = lowest;
  for (int64_t j = 0; j < near.count(); ++j) {
    const double alpha = at.alpha[near.signs.rows[j]];
    near.cost[j] = problem.cost[near.signs.rows[j]];
    lowest -= near.sign(j) > 0 ? alpha : near.cost[j] - alpha;
    highest += near.sign(j) > 0 ? near.cost[j] - alpha : alpha;
  }
  if (lowest < 0 && highest > 0) return near;
  return problem;
}

/// Moves α to the dual's best point nearby. Returns the Newton steps that it took.
int run_round(Problem& problem, double sharpness, double reach, Iterate& at) {
  Problem near = rows_within(problem, reach, at);
  Vector center(near.cost.size());
  for (int64_t j = 0; j < near.count(); ++j)
    center[j] = std::exchange(at.alpha[near.signs.rows[j]], 0);
  Newton newton(near, {.cost = near.cost, .center = std::move(center), .sharpness = sharpness},
                /*ridge=*/1, at.weights, problem.combine(at.alpha));

  const bool factored = Hessian::can_factor(near);
  int steps = 0;
  for (bool settled = false; !settled && steps < kMaxStepsPerRound && near.has_work(); ++steps) {
    const double decrement = newton.step();
    double moved = 0;  // what this round's change of α is worth to the dual
#pragma omp simd reduction(+ : moved)
    for (int64_t j = 0; j < near.count(); ++j) {
      const double change = newton.alpha()[j] - newton.loss().center[j];
      moved += change * change;
    }
    // Only a factor's decrement can be trusted. The gradient is a sure bound, but a loose one.
    const double excess = factored ? kDecrementSafety * decrement
                                   : near.dot_without_bias(newton.descent(), newton.descent());
    settled = excess <= moved / sharpness || decrement == 0;
  }
  problem.work_left = near.work_left;
  for (int64_t j = 0; j < near.count(); ++j) at.alpha[near.signs.rows[j]] = newton.alpha()[j];
  at.weights = newton.weights();
  at.margins = near.count() == problem.count() ? newton.margins() : problem.margins(at.weights);
  return steps;
}

}  // namespace

void augment_lagrangian(Problem& problem, Certified& best) {
  const double length = problem.mean_square_length();
  double sharpness = std::min(problem.cost[0] / 2, kFirstSharpness / length);
  // A factor does not mind columns of very different sizes, so the largest need not set the limit.
  const double sharpest =
      kMostSharpness /
      (Hessian::can_factor(problem) ? std::min(length, typical_square_length(problem)) : length);
  Iterate at = iterate_at(problem, best);
  bool narrows = usual_factor_work(problem) < kNarrowingPasses * problem.pass_work();
  double reach = kInfinity;
  for (int round = 0; round < kMaxRounds && problem.has_work(); ++round) {
    const double gap = best.gap();
    Vector change = at.margins;
    const int steps = run_round(problem, sharpness, reach, at);
    offer_weights(problem, at.weights, at.margins, best);
    offer_dual(problem, at.alpha, best);
    if (best.within(problem.tolerance)) return;
    if (reach < kInfinity && best.gap() > kNarrowProgress * gap) {  // Those left out did matter.
      at = iterate_at(problem, best);
      narrows = false;
      reach = kInfinity;
      continue;
    }
    if (narrows && best.gap() < kNarrowingGap) {
      add_scaled(change, -1, at.margins);
      reach = kReach * std::sqrt(dot(change, change) / static_cast<double>(problem.count()));
    }
    if (steps < kHardSteps)
      sharpness =
          std::min(sharpest, sharpness * (steps <= kEasySteps ? kQuickGrowth : kSlowGrowth));
  }
}

}  // namespace perceptron::solvers
