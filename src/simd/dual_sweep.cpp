#include "simd/dual_sweep.h"

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/dual_sweep.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "simd/row-inl.h"

HWY_BEFORE_NAMESPACE();
namespace perceptron::simd::HWY_NAMESPACE {

void sweep(const AnyRows& any, DualState& state) {
  with_row_type(any, [&]<class Row>(const auto& rows, Row) HWY_ATTR {
    // A row at a bound, and pressed against it harder than any row moved last time, sits out.
    const double above = state.highest > 0 ? state.highest : DualState::kInfinity;
    const double below = state.lowest < 0 ? state.lowest : -DualState::kInfinity;
    const int64_t ahead = rows_ahead(rows);
    const auto row_at = [&](int64_t t) HWY_ATTR {
      return state.coordinates[std::min(t, state.active - 1)].row;
    };
    double* const w = state.weights.data();
    double bias = w[rows.features];
    double highest = 0;
    double lowest = 0;
    int64_t kept = 0;
    for (int64_t t = 0; t < state.active; ++t) {
      if (rows.sparse()) hwy::Prefetch(rows.offsets + row_at(t + 2 * ahead));
      auto& at = state.coordinates[t];
      const Row row = Row::of(rows, at.row);
      const double slope = at.sign * (row.dot(w, Row::of(rows, row_at(t + ahead))) + bias) - 1;
      if ((at.alpha == 0 && slope > above) || (at.alpha == at.cost && slope < below)) continue;

      if (at.inverse_curvature == 0) {
        double curvature = state.bias_gain;
        for (size_t j = 0; j < row.size; ++j) curvature += row.values[j] * row.values[j];
        at.inverse_curvature = 1 / curvature;
      }
      const double alpha = std::clamp(at.alpha - slope * at.inverse_curvature, 0.0, at.cost);
      if (alpha != at.alpha) {
        const double step = (alpha - std::exchange(at.alpha, alpha)) * at.sign;
        row.add_to(w, step);
        bias += state.bias_gain * step;
        state.imbalance += step;
        highest = std::max(highest, slope);
        lowest = std::min(lowest, slope);
      }
      std::swap(at, state.coordinates[kept++]);
    }
    w[rows.features] = bias;
    state.active = kept;
    state.highest = highest;
    state.lowest = lowest;
  });
}

}  // namespace perceptron::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace perceptron::simd {

HWY_EXPORT(sweep);
void sweep_dual(const AnyRows& rows, DualState& state) {
  HWY_DYNAMIC_DISPATCH(sweep)(rows, state);
}

void extrapolate_dual(const AnyRows& rows, int64_t swept, double momentum, DualState& state) {
  const auto carried = [=](double now, double& earlier) {
    return now + momentum * (now - std::exchange(earlier, now));
  };
  // The weights are linear in α, so only the rows that meet a bound have to be read.
  Terms cut_off;
  for (auto& at : std::span(state.coordinates).first(swept)) {
    const double unbounded = carried(at.alpha, at.earlier_alpha);
    at.alpha = std::clamp(unbounded, 0.0, at.cost);
    if (at.alpha != unbounded) cut_off.add(at.row, (at.alpha - unbounded) * at.sign);
  }
  for (size_t j = 0; j < state.weights.size(); ++j) {
    state.weights[j] = carried(state.weights[j], state.earlier_weights[j]);
  }
  const double total = std::reduce(cut_off.coefficients.begin(), cut_off.coefficients.end());
  sum_rows(rows, cut_off, state.weights);
  state.weights[feature_count(rows)] +=
      (state.bias_gain - 1) * total;  // That added it with gain 1.
  state.imbalance = carried(state.imbalance, state.earlier_imbalance) + total;
}

}  // namespace perceptron::simd
#endif
