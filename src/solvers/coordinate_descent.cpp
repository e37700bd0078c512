// Dual coordinate descent for the SVM, with shrinking and momentum.

#include <algorithm>
#include <span>
#include <utility>

#include "simd/dual_sweep.h"
#include "solvers/hinge.h"
#include "support/random.h"

namespace perceptron::solvers {
namespace {

/// The overhead of a sweep, in visits.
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

}  // namespace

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

}  // namespace perceptron::solvers
