// Minimizes Σ max(0, 1 − y·(w·x + b))², with no penalty on w, by Newton's method, which ends in
// finitely many steps (Mangasarian, 2002). At the minimum the residuals r satisfy Σ r·y·x̃ = 0.
// Either they are all zero and the weights separate, or they give the two classes the same mean.

#include <algorithm>
#include <cmath>
#include <utility>

#include "solvers/newton.h"
#include "support/random.h"

namespace perceptron::solvers {
namespace {

/// The margin that counts as separated: above rounding, and reached long before the minimum's 1.
constexpr double kClearMargin = 0.01;
/// Two means are the same if they agree to this fraction of each column's root mean square.
constexpr double kSameMean = 1e-9;
/// Below this Newton decrement, the residuals are worth the pass that tests them.
constexpr double kNearMinimum = 1e-6;
/// A guard against rounding only: the method ends in tens of steps.
constexpr int kMaxSeparatorSteps = 1000;
/// The first sample. Random labels stop being separable at two rows a weight (Cover, 1965), and
/// classes that overlap a little need several times that.
constexpr int64_t kFirstRowsPerWeight = 8;
constexpr int64_t kFirstExtraRows = 200;
/// Each further sample is this much larger, so all the earlier ones cost a third of it.
constexpr int64_t kSampleGrowth = 4;

bool separates(const Problem& problem, const Vector& margins) {
  return std::all_of(margins.begin(), margins.begin() + problem.count(),
                     [](double margin) { return margin > kClearMargin; });
}

/// The residuals as convex weights, if they give both classes the same mean.
Vector common_point(Problem& problem, Vector residuals) {
  const double total = problem.balance(residuals);
  if (total < 0.5) return {};  // At a minimum above zero they add up to more than 1.
  for (double& residual : residuals) residual *= 2 / total;
  const Vector difference = problem.combine(residuals);
  for (int64_t j = 0; j < problem.features; ++j) {
    if (std::abs(difference[j]) > kSameMean * std::sqrt(problem.mean_squares[j])) return {};
  }
  return residuals;
}

Evidence settle(Problem& problem) {
  problem.cost.assign(problem.count(), kInfinity);
  problem.cost.resize(simd::padded(problem.count()));
  Newton newton(problem, {.cost = problem.cost, .center = Vector(problem.cost.size())},
                /*ridge=*/0, problem.zero_weights());
  for (int steps = 0; steps < kMaxSeparatorSteps && problem.has_work(); ++steps) {
    if (separates(problem, newton.margins())) return {newton.weights(), {}};
    const double decrement = newton.step();
    if (decrement > kNearMinimum) continue;
    Vector weights = common_point(problem, newton.alpha());
    if (!weights.empty()) return {{}, std::move(weights)};
  }
  return {};
}

}  // namespace

// Hulls that meet in a sample meet in the whole, and overlapping classes show it in a small one.
Evidence find_separator(Problem& problem) {
  const Terms all = problem.signs;
  Random random(0);
  for (int64_t size = kFirstRowsPerWeight * (problem.features + 1) + kFirstExtraRows;;
       size *= kSampleGrowth) {
    const bool whole = 2 * size >= all.size();
    problem.signs.clear();
    for (int64_t i = 0; i < all.size(); ++i) {
      if (whole || static_cast<int64_t>(random.below(all.size())) < size) {
        problem.signs.add(all.rows[i], all.coefficients[i]);
      }
    }
    Evidence evidence = settle(problem);
    const Terms sample = std::exchange(problem.signs, all);
    if (!evidence.hull_weights.empty()) {
      Vector weights(all.size());
      for (int64_t j = 0; j < sample.size(); ++j)
        weights[sample.rows[j]] = evidence.hull_weights[j];
      return {{}, weights};
    }
    if (whole || evidence.separator.empty()) return evidence;
  }
}

}  // namespace perceptron::solvers
