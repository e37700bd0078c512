// Minimizes ½‖w‖² + Σ cost·max(0, 1 − y·(w·x + b)); with infinite costs, the hard-margin SVM.
// Stops when the dual, Σ α − ½‖Σ α·y·x‖² with 0 ≤ α ≤ cost and Σ α·y = 0, is within the tolerance.
//
// The method is the augmented Lagrangian with Newton steps inside (Rockafellar, 1976), which does
// not mind badly conditioned data. Its later rounds work only on the rows near the margin. Wide
// data first gets dual coordinate descent (Hsieh et al., 2008) with momentum, which is much quicker
// where it works at all, and hands its point over when its part of the work runs out.

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "simd/dual_sweep.h"
#include "solvers/newton.h"
#include "support/random.h"

namespace perceptron::solvers {
namespace {

// Coordinate descent.

/// Its budget is the work of this many Newton steps, which is about a whole solve by that method.
constexpr double kDescentBudgetSteps = 20;
/// It is skipped if that buys fewer sweeps than it ever needs, and it gives up after the most.
constexpr double kLeastSweeps = 20;
constexpr double kMostSweeps = 500;
/// Overheads: of a visit to a row in multiply-adds, and of a sweep in visits.
constexpr double kVisitOverhead = 40;
constexpr int64_t kSweepOverhead = 10;
/// The penalty on Σ α·y, as a fraction of the mean ‖x‖². More settles the bias sooner, and shortens
/// every step.
constexpr double kBiasGain = 0.05;
/// Momentum reads all weights in each sweep, so it needs this many stored entries for each.
constexpr double kEntriesPerWeight = 4;
/// Momentum follows Nesterov's (1983) schedule, but rises more slowly and stops short of 1, because
/// a sweep's order is random. It is ½ after kMomentumSweeps.
constexpr double kMomentumSweeps = 16;
constexpr double kMostMomentum = 0.92;
/// The duality gap costs two passes. It is first computed when the projected gradient's range falls
/// below kFirstRange, or else after kFirstCheckSweeps.
constexpr double kFirstRange = 0.3;
constexpr int64_t kFirstCheckSweeps = 8;
/// That range then shrinks with the gap that is left: at least by half, and at most to 3%.
constexpr double kLeastShrink = 0.5;
constexpr double kMostShrink = 0.03;

// The augmented Lagrangian. The hinge is rounded over a range of cost / sharpness. A sharper one
// needs fewer rounds, and more Newton steps in each.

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

/// Brings back the rows that shrinking took out, and that would now move or nearly so.
void readmit(const Vector& margins, simd::DualState& state) {
  const double slack = state.highest - state.lowest;
  const auto resting = std::partition(
      state.coordinates.begin() + state.active, state.coordinates.end(), [&](const auto& at) {
        return at.alpha == 0 ? margins[at.row] < 1 + slack : margins[at.row] > 1 - slack;
      });
  state.active = resting - state.coordinates.begin();
  state.highest = state.lowest = 0;
}

void descend_coordinates(Problem& problem, int64_t most_visits, Certified& best) {
  const simd::AnyRows& rows = *problem.products->rows();
  simd::DualState state;
  state.weights = state.earlier_weights = problem.zero_weights();
  state.bias_gain = kBiasGain * problem.mean_square_length();
  state.coordinates.reserve(problem.count());
  for (int64_t i = 0; i < problem.count(); ++i) {
    state.coordinates.push_back(
        {problem.signs.rows[i], static_cast<float>(problem.sign(i)), problem.cost[i]});
  }
  state.active = problem.count();

  const bool accelerated =
      kEntriesPerWeight * static_cast<double>(problem.features) < problem.pass_work();
  double sweeps = 0;
  Random random(0);
  double range = kFirstRange;
  int64_t next_look = kFirstCheckSweeps * problem.count();
  for (int64_t visits = 0; visits < most_visits && problem.has_work();) {
    const int64_t swept = state.active;
    random.shuffle(std::span(state.coordinates).first(swept));
    simd::sweep_dual(rows, state);
    state.weights[problem.features] += state.bias_gain * state.imbalance;  // the multiplier's step
    ++sweeps;
    const double momentum = std::min(kMostMomentum, sweeps / (sweeps + kMomentumSweeps));
    if (accelerated) simd::extrapolate_dual(rows, swept, momentum, state);
    visits += swept + kSweepOverhead;
    problem.spend_on_rows(2 * swept);
    const bool settled = state.highest - state.lowest <= range;
    if (!settled && visits < std::min(next_look, most_visits)) continue;

    Vector alpha(problem.cost.size());
    for (const auto& coordinate : state.coordinates) alpha[coordinate.row] = coordinate.alpha;
    const Vector margins = problem.margins(state.weights);
    offer_weights(problem, state.weights, margins, best);
    offer_dual(problem, std::move(alpha), best);
    if (best.within(problem.tolerance)) return;
    const double gap = best.gap();
    if (visits >= next_look) next_look = 2 * visits;
    if (settled)
      range *= std::clamp(kLeastShrink * problem.tolerance / gap, kMostShrink, kLeastShrink);
    readmit(margins, state);
    visits += problem.count();
  }
}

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

double usual_factor_work(const Problem& problem) {
  return Hessian::factor_work(problem, std::min(problem.count(), 2 * problem.features));
}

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

Certified solve_hinge(Problem& problem) {
  return improve(problem, {});
}

Certified solve_hard_margin(Problem& problem, const Vector& separator) {
  Certified fallback;  // So that the answer separates, wherever the work runs out.
  offer_weights(problem, separator, problem.margins(separator), fallback);
  return improve(problem, std::move(fallback));
}

}  // namespace perceptron::solvers
