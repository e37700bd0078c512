// Minimizes ½‖w‖² + Σ cost·max(0, 1 − y·(w·x + b)); with infinite costs, the hard-margin SVM.
// Stops when the dual, Σ α − ½‖Σ α·y·x‖² with 0 ≤ α ≤ cost and Σ α·y = 0, is within the tolerance.
//
// The method is the augmented Lagrangian with Newton steps inside (Rockafellar, 1976), which does
// not mind badly conditioned data. Wide data first gets dual coordinate descent (Hsieh et al.,
// 2008), which is much quicker where it works at all, and hands its point over where it stalls.

#include <algorithm>
#include <cmath>
#include <span>

#include "kernels/dual_sweep.h"
#include "solvers/newton.h"
#include "support/random.h"

namespace perceptron::solvers {
namespace {

bool is_hard(const Problem& problem) {
  return problem.cost[0] == kInfinity;
}

/// Centers a separator between the classes and scales its least margin to 1. False for a line
/// that does not separate.
bool normalize(const Problem& problem, Vector& line, const Vector& margins) {
  double negative = kInfinity;
  double positive = kInfinity;
  for (int64_t i = 0; i < problem.count(); ++i) {
    double& least = problem.sign(i) > 0 ? positive : negative;
    least = std::min(least, margins[i]);
  }
  if (negative + positive <= 0) return false;
  line[problem.features] += (negative - positive) / 2;
  for (double& entry : line) entry *= 2 / (negative + positive);
  return true;
}

void offer_line(const Problem& problem, Vector line, const Vector& margins, Certified& best) {
  double loss = 0;
  if (is_hard(problem)) {
    if (!normalize(problem, line, margins)) return;
  } else {
    for (int64_t i = 0; i < problem.count(); ++i) {
      loss += problem.cost[i] * std::max(0.0, 1 - margins[i]);
    }
  }
  const double objective = problem.dot_weights(line, line) / 2 + loss;
  if (objective >= best.objective) return;
  best.objective = objective;
  best.line = std::move(line);
}

void offer_dual(Problem& problem, Vector alpha, Certified& best) {
  const double total = problem.balance(alpha);
  const Vector w = problem.combine(alpha);
  const double square = problem.dot_weights(w, w);
  // With no upper bound on α, its best multiple is a dual point too.
  const double bound = is_hard(problem) ? total * total / (2 * square) : total - square / 2;
  if (!(bound > best.lower_bound)) return;
  best.lower_bound = bound;
  best.alpha = std::move(alpha);
}

void descend_coordinates(Problem& problem, Certified& best) {
  kernels::DualState state;
  state.line = problem.zero_line();
  state.bias_gain = 0.05 * problem.mean_square_length();
  state.coordinates.reserve(problem.count());
  for (int64_t i = 0; i < problem.count(); ++i) {
    state.coordinates.push_back(
        {problem.signs.rows[i], static_cast<float>(problem.sign(i)), 0, problem.cost[i], 0});
  }
  state.active = problem.count();

  Random random(0);
  double spread = 0.01;  // of the projected gradient, below which the gap is worth a look
  for (int64_t visits = 0; visits < 200 * problem.count() && problem.work_left > 0;) {
    const int64_t swept = state.active;
    random.shuffle(std::span(state.coordinates).first(swept));
    kernels::sweep_dual(problem.rows, state);
    state.line[problem.features] += state.bias_gain * state.imbalance;  // the multiplier's step
    visits += swept + 100;
    problem.spend_on_rows(2 * swept);
    if (state.highest - state.lowest > spread && visits < 200 * problem.count()) continue;

    Vector alpha(problem.cost.size());
    for (const auto& coordinate : state.coordinates) alpha[coordinate.row] = coordinate.alpha;
    offer_line(problem, state.line, problem.margins(state.line), best);
    offer_dual(problem, std::move(alpha), best);
    if (best.within(problem.tolerance)) return;
    const double excess = (1 - best.lower_bound / best.objective) / problem.tolerance;
    spread *= std::clamp(0.5 / excess, 0.05, 0.5);
    state.active = problem.count();
    state.highest = state.lowest = 0;
  }
}

void augment_lagrangian(Problem& problem, Certified& best) {
  // The hinge is rounded over a range of cost / sharpness, which starts wide and narrows.
  const double length = problem.mean_square_length();
  double sharpness = std::min(problem.cost[0] / 2, 10 / length);
  const double sharpest = 1e11 / length;
  kernels::RowLoss loss{.cost = problem.cost, .center = best.alpha, .sharpness = sharpness};
  loss.center.resize(problem.cost.size());
  Newton newton(problem, std::move(loss), /*ridge=*/1,
                best.alpha.empty() || best.line.empty() ? problem.zero_line() : best.line);

  for (int round = 0; round < 200 && problem.work_left > 0; ++round) {
    int steps = 0;
    for (bool settled = false; !settled && steps < 100 && problem.work_left > 0; ++steps) {
      const double decrement = newton.step();
      double moved = 0;  // what this round's change of α is worth to the dual
      for (int64_t i = 0; i < problem.count(); ++i) {
        const double change = newton.pulls()[i] - newton.loss().center[i];
        moved += change * change;
      }
      settled = decrement <= 0.1 * moved / sharpness;
    }
    offer_line(problem, newton.line(), newton.margins(), best);
    offer_dual(problem, newton.pulls(), best);
    if (best.within(problem.tolerance)) return;
    if (steps < 20) sharpness = std::min(sharpest, sharpness * (steps <= 4 ? 6 : 3));
    newton.recenter(sharpness);
  }
}

Certified improve(Problem& problem, Certified best) {
  if (!can_factor(problem)) descend_coordinates(problem, best);
  if (!best.within(problem.tolerance)) augment_lagrangian(problem, best);
  return best;
}

}  // namespace

Certified solve_hinge(Problem& problem) {
  return improve(problem, {});
}

Certified solve_hard_margin(Problem& problem, const Vector& separator) {
  Certified fallback;  // So that the answer separates, wherever the work runs out.
  offer_line(problem, separator, problem.margins(separator), fallback);
  return improve(problem, std::move(fallback));
}

}  // namespace perceptron::solvers
