// Minimizes ½‖w‖² + Σ cost·max(0, 1 − y·(w·x + b)); with infinite costs, the hard-margin SVM.
// Stops when the dual, Σ α − ½‖Σ α·y·x‖² with 0 ≤ α ≤ cost and Σ α·y = 0, is within the tolerance.
//
// The method is the augmented Lagrangian with Newton steps inside (Rockafellar, 1976), which does
// not mind badly conditioned data. Wide data first gets dual coordinate descent (Hsieh et al.,
// 2008) with momentum, which is much quicker where it works at all, and hands its point over when
// its share of the work runs out.

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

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

/// Nesterov's (1983) schedule: the longer descent takes, the more momentum pays. It rises slower
/// than his, and stops short of 1, because a sweep's order is random.
double momentum_after(double sweeps) {
  return std::min(0.92, sweeps / (sweeps + 16));
}

/// Brings back the rows that shrinking took out, and that would now move or nearly so.
void readmit(const Vector& margins, kernels::DualState& state) {
  const double slack = state.highest - state.lowest;
  const auto resting = std::partition(
      state.coordinates.begin() + state.active, state.coordinates.end(), [&](const auto& at) {
        return at.alpha == 0 ? margins[at.row] < 1 + slack : margins[at.row] > 1 - slack;
      });
  state.active = resting - state.coordinates.begin();
  state.highest = state.lowest = 0;
}

void descend_coordinates(Problem& problem, int64_t most_visits, Certified& best) {
  kernels::DualState state;
  state.line = state.earlier_line = problem.zero_line();
  state.bias_gain = 0.05 * problem.mean_square_length();
  state.coordinates.reserve(problem.count());
  for (int64_t i = 0; i < problem.count(); ++i) {
    state.coordinates.push_back(
        {problem.signs.rows[i], static_cast<float>(problem.sign(i)), problem.cost[i]});
  }
  state.active = problem.count();

  // Momentum reads the whole line each sweep, which must be short next to the rows' entries.
  const bool accelerated = 4 * static_cast<double>(problem.features) < problem.pass_work();
  double sweeps = 0;
  Random random(0);
  double spread = 0.3;  // of the projected gradient, below which the gap is worth a look
  int64_t next_look = 8 * problem.count();
  for (int64_t visits = 0; visits < most_visits && problem.work_left > 0;) {
    const int64_t swept = state.active;
    random.shuffle(std::span(state.coordinates).first(swept));
    kernels::sweep_dual(problem.rows, state);
    state.line[problem.features] += state.bias_gain * state.imbalance;  // the multiplier's step
    if (accelerated)
      kernels::extrapolate_dual(problem.rows, swept, momentum_after(++sweeps), state);
    visits += swept + 10;
    problem.spend_on_rows(2 * swept);
    const bool settled = state.highest - state.lowest <= spread;
    if (!settled && visits < std::min(next_look, most_visits)) continue;

    Vector alpha(problem.cost.size());
    for (const auto& coordinate : state.coordinates) alpha[coordinate.row] = coordinate.alpha;
    const Vector margins = problem.margins(state.line);
    offer_line(problem, state.line, margins, best);
    offer_dual(problem, std::move(alpha), best);
    if (best.within(problem.tolerance)) return;
    const double gap = 1 - best.lower_bound / best.objective;
    if (visits >= next_look) next_look = 2 * visits;
    if (settled) spread *= std::clamp(0.5 * problem.tolerance / gap, 0.03, 0.5);
    readmit(margins, state);
    visits += problem.count();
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

  const bool factored = Hessian::can_factor(problem);
  for (int round = 0; round < 200 && problem.work_left > 0; ++round) {
    int steps = 0;
    for (bool settled = false; !settled && steps < 100 && problem.work_left > 0; ++steps) {
      const double decrement = newton.step();
      double moved = 0;  // what this round's change of α is worth to the dual
      for (int64_t i = 0; i < problem.count(); ++i) {
        const double change = newton.pulls()[i] - newton.loss().center[i];
        moved += change * change;
      }
      // Only a factor's decrement can be trusted. The gradient is a sure bound, but a loose one.
      const double excess =
          factored ? 10 * decrement : problem.dot_weights(newton.downhill(), newton.downhill());
      settled = excess <= moved / sharpness || decrement == 0;
    }
    offer_line(problem, newton.line(), newton.margins(), best);
    offer_dual(problem, newton.pulls(), best);
    if (best.within(problem.tolerance)) return;
    if (steps < 20) sharpness = std::min(sharpest, sharpness * (steps <= 4 ? 6 : 3));
    newton.recenter(sharpness);
  }
}

Certified improve(Problem& problem, Certified best) {
  // Descent may spend what about twenty of Newton's steps would, if that buys enough sweeps.
  const double step =
      problem.pass_work() +
      Hessian::factor_work(problem, std::min(problem.count(), 2 * problem.features));
  const double sweeps = std::min(
      500.0, 20 * step / (2 * problem.pass_work() + 40 * static_cast<double>(problem.count())));
  if (sweeps >= 20) descend_coordinates(problem, std::llround(sweeps) * problem.count(), best);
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
