#include "simd/pass.h"

#include <cmath>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/pass.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "simd/logistic_gradient.h"
#include "simd/row-inl.h"

HWY_BEFORE_NAMESPACE();
namespace perceptron::simd::HWY_NAMESPACE {

/// The k-th of several parts of a row. All at once would stall until memory had delivered it.
template <class Row>
HWY_INLINE void prefetch_part(Row row, int64_t k, double part) {
  if constexpr (requires { row.followed; }) {
    const auto size = static_cast<size_t>(part * static_cast<double>(row.size));
    prefetch_range(row.values + k * size, size + 1);
  } else if (k == 0) {
    row.prefetch();
  }
}

// The pass is taken by value so that the compiler knows that no store to the weights changes it.
template <Loss kLoss, class Row, bool kOneOutput, class T>
HWY_NOINLINE bool pass_over(const Pass<T> p) {
  constexpr bool kDescent = kLoss != Loss::kPerceptron;
  constexpr T kInfinity = std::numeric_limits<T>::infinity();
  // Above this y·score a row has no gradient.
  const T settled = kLoss == Loss::kLogistic ? LogisticGradient<T>::kEdge
                    : kLoss == Loss::kHinge  ? 1
                                             : T(p.threshold);
  const int64_t count = p.rows.count;
  const int64_t outputs = kOneOutput ? 1 : p.outputs;
  const int64_t stride = padded(p.rows.features);
  const int64_t ahead = rows_ahead(p.rows);
  // The processor's own prefetcher keeps up with ordered dense rows, unless they are a few lines
  // long.
  const bool read_ahead = p.order != nullptr || p.rows.sparse() || (ahead > 2 && ahead < 24);
  const double part = 1 / static_cast<double>(outputs);
  const auto row_at = [&](int64_t t) HWY_ATTR {
    t = std::min(t, count - 1);
    return p.order != nullptr ? int64_t{p.order[t]} : t;
  };
  const LogisticGradient<T>& logistic_gradient = LogisticGradient<T>::shared();
  const double per_row = 1 / static_cast<double>(count);

  // p.weight holds growth · w, so that shrinking w is one multiplication, however wide it is.
  double growth = 1;
  double remaining = p.remaining;
  // A logistic pass steps at nearly every row, and on short rows each product would wait for the
  // step before it. So the next row's is made ahead: with the old weights, plus the step times its
  // product with this row.
  constexpr bool kLooksAhead =
      kLoss == Loss::kLogistic && kOneOutput && std::is_same_v<Row, DenseRow<T>>;
  constexpr int64_t kLongestShortRow = 64;
  bool made_ahead = false;
  T next_product = 0;
  T overlap = 0;
  const auto fold_growth = [&]() HWY_ATTR {
    made_ahead = false;
    const T shrink = static_cast<T>(1 / growth);
    for (int64_t j = 0; j < outputs * stride; ++j) p.weight[j] *= shrink;
    growth = 1;
  };

  for (int64_t t = 0; t < count; ++t) {
    const int64_t i = row_at(t);
    const Row soon = Row::of(p.rows, row_at(t + ahead));
    if (p.order != nullptr) {
      if constexpr (std::is_same_v<Row, SparseRow<T>>)
        hwy::Prefetch(p.rows.offsets + row_at(t + 2 * ahead));
      hwy::Prefetch(p.signs + row_at(t + ahead) * p.signs_stride);
    }
    const Row row = Row::of(p.rows, i);

    double rate = p.rate;
    T shrink = 1;
    if constexpr (kDescent) {
      if (HWY_UNLIKELY(growth > 1e6)) fold_growth();
      rate *= remaining * remaining;
      remaining -= p.spent_per_row;
      growth *= 1 + rate * p.decay;
      shrink = 1 / static_cast<T>(growth);
    }

    for (int64_t k = 0; k < outputs; ++k) {
      if (read_ahead) kOneOutput ? soon.prefetch() : prefetch_part(soon, k, part);
      T* const w = p.weight + k * stride;
      const T y = p.signs[i * p.signs_stride + k];
      const T product = made_ahead ? next_product : row.dot(w);
      if constexpr (kLooksAhead) {
        made_ahead = row.followed && p.rows.features <= kLongestShortRow;
        if (made_ahead) {
          const Row next = Row::of(p.rows, row_at(t + 1));
          next_product = next.dot(w);
          overlap = next.dot(row.values);
        }
      }
      const T margin = (y * shrink) * product + y * p.bias[k];
      if (margin > settled && margin < kInfinity) continue;
      if (HWY_UNLIKELY(!std::isfinite(margin))) return false;

      T step = static_cast<T>(rate) * y;
      if (p.row_weights != nullptr) step *= p.row_weights[i];
      const T gradient = kLoss == Loss::kLogistic ? logistic_gradient(margin) : 1;
      const T bias_step = step * static_cast<T>(p.bias_share);
      const T weight_step = step * static_cast<T>(growth) * gradient;
      row.add_to(w, weight_step);
      if constexpr (kLooksAhead) next_product += weight_step * overlap;
      p.bias[k] += bias_step * gradient;
      ++p.updates[k];

      if constexpr (!kDescent) {
        if (p.weight_lag != nullptr) {
          const auto before = static_cast<T>(static_cast<double>(t) * per_row);
          row.add_to(p.weight_lag + k * stride, step * before);
          p.bias_lag[k] += bias_step * before;
        }
        if (HWY_UNLIKELY(p.log != nullptr) && p.log->size() < p.log_limit) p.log->push_back(i);
        if (HWY_UNLIKELY(p.weighted_updates != nullptr)) p.weighted_updates[k] += p.row_weights[i];
      }
    }
  }
  if constexpr (kDescent) fold_growth();
  return true;
}

template <Loss kLoss, class T>
bool pass_with(const Pass<T>& p) {
  // By all of the outputs, and not this thread's part of them: the loops may round differently.
  const bool several = p.signs_stride > 1;
  if (several && p.rows.sparse()) return pass_over<kLoss, SparseRow<T>, false>(p);
  if (several) return pass_over<kLoss, DenseRow<T>, false>(p);
  if (p.rows.sparse()) return pass_over<kLoss, SparseRow<T>, true>(p);
  if (p.rows.features == 2) return pass_over<kLoss, ShortRow<T, 2>, true>(p);
  return pass_over<kLoss, DenseRow<T>, true>(p);
}

template <class T>
bool any_pass(const Pass<T>& p) {
  if (p.loss == Loss::kHinge) return pass_with<Loss::kHinge>(p);
  if (p.loss == Loss::kLogistic) return pass_with<Loss::kLogistic>(p);
  return pass_with<Loss::kPerceptron>(p);
}

const char* target_name() {
  return hwy::TargetName(HWY_TARGET);
}

}  // namespace perceptron::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace perceptron::simd {

template <class T>
bool run_pass(const Pass<T>& pass) {
  HWY_EXPORT_T(Passes, any_pass<T>);
  return HWY_DYNAMIC_DISPATCH_T(Passes)(pass);
}
template bool run_pass(const Pass<float>&);
template bool run_pass(const Pass<double>&);

HWY_EXPORT(target_name);
std::string instruction_set() {
  return HWY_DYNAMIC_DISPATCH(target_name)();
}

}  // namespace perceptron::simd
#endif
