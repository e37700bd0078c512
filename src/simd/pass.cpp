#include "simd/pass.h"

#include <cmath>
#include <limits>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/pass.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "simd/logistic_gradient.h"
#include "simd/row-inl.h"

HWY_BEFORE_NAMESPACE();
namespace perceptron::simd::HWY_NAMESPACE {

/// The rule in pass.h, apart from how each row's margin is found.
template <Loss kLoss, class T>
struct Rule {
  static constexpr bool kDescent = kLoss != Loss::kPerceptron;
  static constexpr double kMostGrowth = 1e6;

  const Pass<T> p;  // a copy, so that the compiler knows that no store to the weights changes it
  /// Above this y·score a row has no gradient.
  const T settled = kLoss == Loss::kLogistic ? LogisticGradient<T>::kEdge
                    : kLoss == Loss::kHinge  ? 1
                                             : T(p.threshold);
  const int64_t stride = p.feature_stride > 0 ? 1 : padded(p.rows.features);  // between outputs
  const double per_row = 1 / static_cast<double>(p.rows.count);
  const LogisticGradient<T>& logistic_gradient = LogisticGradient<T>::shared();

  double rate = p.rate;
  double remaining = p.remaining;
  /// p.weight holds growth · w, so that shrinking w is one multiplication, however wide it is.
  double growth = 1;

  HWY_INLINE int64_t row_at(int64_t t) const {
    t = std::min(t, p.rows.count - 1);
    return p.order != nullptr ? int64_t{p.order[t]} : t;
  }

  HWY_INLINE void begin_row() {
    if constexpr (kDescent) {
      rate = p.rate * (remaining * remaining);
      remaining -= p.spent_per_row;
      growth *= 1 + rate * p.decay;
    }
  }

  HWY_INLINE void fold_growth() {
    const T shrink = static_cast<T>(1 / std::exchange(growth, 1));
    const int64_t runs = p.feature_stride > 0 ? p.rows.features : 1;
    for (int64_t run = 0; kDescent && run < runs; ++run) {
      for (int64_t j = 0; j < p.outputs * stride; ++j)
        p.weight[run * p.feature_stride + j] *= shrink;
    }
  }

  /// Moves output k by the t-th row, whose `step` is rate · y. Returns the multiple of the row that
  /// went into p.weight.
  template <class Row>
  HWY_INLINE T update(Row row, int64_t t, int64_t k, T margin, T step, T growth_then) const {
    if (p.row_weights != nullptr) step *= p.row_weights[row_at(t)];
    const T gradient = kLoss == Loss::kLogistic ? logistic_gradient(margin) : 1;
    const T bias_step = step * static_cast<T>(p.bias_share);
    const T weight_step = step * growth_then * gradient;
    row.add_to(p.weight + k * stride, weight_step);
    p.bias[k] += bias_step * gradient;
    ++p.updates[k];

    if constexpr (!kDescent) {
      if (p.weight_lag != nullptr) {
        const auto before = static_cast<T>(static_cast<double>(t) * per_row);
        row.add_to(p.weight_lag + k * stride, step * before);
        p.bias_lag[k] += bias_step * before;
      }
      if (HWY_UNLIKELY(p.log != nullptr) && p.log->size() < p.log_limit)
        p.log->push_back(row_at(t));
      if (HWY_UNLIKELY(p.weighted_updates != nullptr))
        p.weighted_updates[k] += p.row_weights[row_at(t)];
    }
    return weight_step;
  }
};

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

template <Loss kLoss, class Row, bool kOneOutput, class T>
HWY_NOINLINE bool row_by_row(const Pass<T>& pass) {
  Rule<kLoss, T> rule{pass};
  const Pass<T>& p = rule.p;
  const int64_t outputs = kOneOutput ? 1 : p.outputs;
  const int64_t ahead = rows_ahead(pass.rows);
  const double part = 1 / static_cast<double>(outputs);
  // A logistic pass steps at nearly every row, and on short rows each product would wait for the
  // step before it. So the next row's is made ahead: with the old weights, plus the step times its
  // product with this row.
  constexpr bool kLooksAhead =
      kLoss == Loss::kLogistic && kOneOutput && requires(Row row) { row.followed; };
  constexpr int64_t kLongestShortRow = 128;
  bool made_ahead = false;
  T next_product = 0;
  T overlap = 0;

  for (int64_t t = 0; t < p.rows.count; ++t) {
    const int64_t i = rule.row_at(t);
    const Row soon = Row::of(p.rows, rule.row_at(t + ahead));
    if (p.order != nullptr) {
      if constexpr (std::is_same_v<Row, SparseRow<T>>)
        hwy::Prefetch(p.rows.offsets + rule.row_at(t + 2 * ahead));
      hwy::Prefetch(p.signs + rule.row_at(t + ahead) * p.signs_stride);
    }
    const Row row = Row::of(p.rows, i);
    if (HWY_UNLIKELY(rule.growth > rule.kMostGrowth)) {
      rule.fold_growth();
      made_ahead = false;
    }
    rule.begin_row();
    const auto growth = static_cast<T>(rule.growth);
    // Only the logistic gradient needs the margin itself. The others spare a division, and take
    // it in units of 1 / growth.
    const T shrink = kLoss == Loss::kLogistic ? 1 / growth : 1;
    const T unit = kLoss == Loss::kLogistic ? 1 : growth;

    for (int64_t k = 0; k < outputs; ++k) {
      const T* const w = p.weight + k * rule.stride;
      const T y = p.signs[i * p.signs_stride + k];
      T product = next_product;
      if constexpr (kOneOutput) {
        if (!made_ahead) product = row.dot(w, soon);
      } else {
        prefetch_part(soon, k, part);
        product = row.dot(w);
      }
      if constexpr (kLooksAhead) {
        made_ahead = row.followed && p.rows.features <= kLongestShortRow;
        if (made_ahead) {
          const Row next = Row::of(p.rows, rule.row_at(t + 1));
          next_product = next.dot(w, soon);
          overlap = next.dot(row.values);
        }
      }
      const T margin = (y * shrink) * product + (y * unit) * p.bias[k];
      if (margin > rule.settled * unit && margin < std::numeric_limits<T>::infinity()) continue;
      if (HWY_UNLIKELY(!std::isfinite(margin))) return false;
      const T moved = rule.update(row, t, k, margin, static_cast<T>(rule.rate) * y, growth);
      if constexpr (kLooksAhead) next_product += moved * overlap;
    }
  }
  rule.fold_growth();
  return true;
}

/// A sparse row, for weights that lie `stride` apart.
template <class T>
struct StridedRow {
  SparseRow<T> row;
  int64_t stride;

  HWY_INLINE void add_to(T* HWY_RESTRICT w, T step) const {
    for (size_t j = 0; j < row.size; ++j) w[row.columns[j] * stride] += step * row.values[j];
  }
};

/// to += factor · from, rounded alike wherever a thread's part of the outputs starts.
template <class T>
HWY_INLINE void add_multiple(T* HWY_RESTRICT to, T factor, const T* HWY_RESTRICT from,
                             int64_t size) {
  const Tag<T> d;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  for (int64_t k = 0; k < size; k += lanes)
    hn::StoreU(hn::MulAdd(hn::Set(d, factor), hn::LoadU(d, from + k), hn::LoadU(d, to + k)), d,
               to + k);
}

/// The same pass for weights that are stored by feature, with the outputs in a vector's lanes.
template <Loss kLoss, class T>
HWY_NOINLINE bool outputs_in_lanes(const Pass<T>& pass) {
  Rule<kLoss, T> rule{pass};
  const Pass<T>& p = rule.p;
  // A logistic step moves nearly every output, so all of them take their steps together.
  constexpr bool kTogether = kLoss == Loss::kLogistic;
  std::vector<T> products(padded(p.outputs)), steps(products.size());
  for (int64_t t = 0; t < p.rows.count; ++t) {
    const int64_t i = rule.row_at(t);
    const auto row = SparseRow<T>::of(p.rows, i);
    const auto weights_of = [&](int32_t column) { return p.weight + column * p.feature_stride; };
    if (HWY_UNLIKELY(rule.growth > rule.kMostGrowth)) rule.fold_growth();
    rule.begin_row();
    const auto growth = static_cast<T>(rule.growth);

    std::ranges::fill(products, 0);
    for (size_t j = 0; j < row.size; ++j)
      add_multiple(products.data(), row.values[j], weights_of(row.columns[j]), p.outputs);
    const auto next = SparseRow<T>::of(p.rows, rule.row_at(t + 1));
    for (size_t j = 0; j < next.size; ++j) prefetch_range(weights_of(next.columns[j]), p.outputs);

    const StridedRow<T> at_once{kTogether ? SparseRow<T>{} : row, p.feature_stride};
    const T shrink = 1 / growth;
    for (int64_t k = 0; k < p.outputs; ++k) {
      const T y = p.signs[i * p.signs_stride + k];
      const T margin = y * (shrink * products[k] + p.bias[k]);
      if (HWY_UNLIKELY(!std::isfinite(margin))) return false;
      steps[k] = margin > rule.settled
                     ? 0
                     : rule.update(at_once, t, k, margin, static_cast<T>(rule.rate) * y, growth);
    }
    for (size_t j = 0; kTogether && j < row.size; ++j)
      add_multiple(weights_of(row.columns[j]), row.values[j], steps.data(), p.outputs);
  }
  rule.fold_growth();
  return true;
}

template <Loss kLoss, class T>
bool pass_with(const Pass<T>& p) {
  if (p.feature_stride > 0) return outputs_in_lanes<kLoss>(p);
  // By all of the outputs, and not this thread's part of them: the loops may round differently.
  const bool several = p.signs_stride > 1;
  if (several && p.rows.sparse()) return row_by_row<kLoss, SparseRow<T>, false>(p);
  if (several) return row_by_row<kLoss, DenseRow<T>, false>(p);
  if (p.rows.sparse()) return row_by_row<kLoss, SparseRow<T>, true>(p);
  if constexpr (kLoss != Loss::kLogistic) {  // Its look ahead gains more.
    if (p.rows.features == 2) return row_by_row<kLoss, ShortRow<T, 2>, true>(p);
  }
  if (p.rows.features <= 4) return row_by_row<kLoss, DenseRow<T, 4>, true>(p);
  if (p.rows.features <= 8) return row_by_row<kLoss, DenseRow<T, 8>, true>(p);
  return row_by_row<kLoss, DenseRow<T>, true>(p);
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
