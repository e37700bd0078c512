// One row against one weight vector, for either storage. Compiled once per instruction set.
#if defined(PERCEPTRON_SIMD_ROW_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef PERCEPTRON_SIMD_ROW_INL_H
#undef PERCEPTRON_SIMD_ROW_INL_H
#else
#define PERCEPTRON_SIMD_ROW_INL_H
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <type_traits>

#include "simd/rows.h"

HWY_BEFORE_NAMESPACE();
namespace perceptron::simd::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <class T, size_t kMostLanes = kMaxLanes>
using Tag = hn::CappedTag<T, std::min(kMostLanes, 64 / sizeof(T))>;

template <class T>
HWY_INLINE void prefetch_range(const T* first, size_t size) {
  constexpr size_t kLine = 64 / sizeof(T);
  for (size_t j = 0; j < size; j += kLine) hwy::Prefetch(first + j);
  hwy::Prefetch(first + size - 1);
}

/// The weights' type W may be wider than the row's, and sets the precision of the arithmetic. For
/// a very short row, fewer lanes are quicker to add up.
template <class T, size_t kMostLanes = kMaxLanes>
struct DenseRow {
  const T* HWY_RESTRICT values;
  size_t size;
  bool followed = false;  // by enough of the matrix that a whole vector can be read at its end

  static HWY_INLINE DenseRow of(const Rows<T>& rows, int64_t i) {
    return {rows.values + i * rows.features, static_cast<size_t>(rows.features),
            i + kMaxLanes < rows.count};
  }

  HWY_INLINE size_t column(size_t j) const { return j; }
  HWY_INLINE void prefetch() const {
    const size_t lanes = hn::Lanes(Tag<T>());
    const size_t read = followed ? (size + lanes - 1) / lanes * lanes : size;  // by `load`
    // Once a long row is begun, the processor's own prefetcher is quicker.
    constexpr size_t kLongRow = 2048 / sizeof(T);
    constexpr size_t kHead = 768 / sizeof(T);
    prefetch_range(values, read > kLongRow ? kHead : read);
  }

  /// A row that is needed `soon` is prefetched a line at a time, which keeps memory evenly busy.
  template <class W, class... Soon>
  HWY_INLINE W dot(const W* HWY_RESTRICT w, Soon... soon) const {
    const Tag<W, kMostLanes> d;
    const size_t lanes = hn::Lanes(d);
    const size_t whole = size / lanes * lanes;
    const auto add = [&](size_t j, auto sum) HWY_ATTR {
      (hwy::Prefetch(soon.values + j), ...);
      return hn::MulAdd(load(d, j), hn::LoadU(d, w + j), sum);
    };
    auto sum = hn::Zero(d);
    if (whole < size) sum = hn::Mul(load<true>(d, whole), hn::LoadU(d, w + whole));
    size_t j = 0;
    if (whole >= 4 * lanes) {  // Four sums hide the latency of the multiply-add.
      auto b = hn::Zero(d);
      auto c = hn::Zero(d);
      auto e = hn::Zero(d);
      for (; j + 4 * lanes <= whole; j += 4 * lanes) {
        sum = add(j, sum);
        b = add(j + lanes, b);
        c = add(j + 2 * lanes, c);
        e = add(j + 3 * lanes, e);
      }
      sum = hn::Add(hn::Add(sum, b), hn::Add(c, e));
    }
    for (; j < whole; j += lanes) sum = add(j, sum);
    (soon.prefetch_tail(whole, lanes), ...);
    return hn::ReduceSum(d, sum);
  }

  /// w += step · row
  template <class W, class... Soon>
  HWY_INLINE void add_to(W* HWY_RESTRICT w, W step, Soon... soon) const {
    const Tag<W, kMostLanes> d;
    const size_t lanes = hn::Lanes(d);
    const auto by = hn::Set(d, step);
    size_t j = 0;
    HWY_UNROLL(4)
    for (; j + lanes <= size; j += lanes) {
      (hwy::Prefetch(soon.values + j), ...);
      hn::StoreU(hn::MulAdd(by, load(d, j), hn::LoadU(d, w + j)), d, w + j);
    }
    (soon.prefetch_tail(j, lanes), ...);
    if (j < size) hn::StoreU(hn::MulAdd(by, load<true>(d, j), hn::LoadU(d, w + j)), d, w + j);
  }

 private:
  HWY_INLINE void prefetch_tail(size_t whole, size_t lanes) const {
    hwy::Prefetch(values + whole);
    hwy::Prefetch(values + (whole < size ? whole + lanes : whole) - 1);
  }

  template <bool kTail = false, class D>
  HWY_INLINE hn::Vec<D> load(D d, size_t j) const {
    const hn::Rebind<T, D> stored;
    const auto v = !kTail ? hn::LoadU(stored, values + j)
                   : HWY_LIKELY(followed)
                       ? hn::IfThenElseZero(hn::FirstN(stored, size % hn::Lanes(d)),
                                            hn::LoadU(stored, values + j))
                       : hn::LoadN(stored, values + j, size - j);
    if constexpr (std::is_same_v<T, hn::TFromD<D>>) {
      return v;
    } else {
      return hn::PromoteTo(d, v);
    }
  }
};

/// A row so short that adding up a vector's lanes would take longer than its whole dot product.
template <class T, size_t kSize>
struct ShortRow {
  const T* HWY_RESTRICT values;

  static HWY_INLINE ShortRow of(const Rows<T>& rows, int64_t i) {
    return {rows.values + i * kSize};
  }

  HWY_INLINE T dot(const T* HWY_RESTRICT w, ShortRow soon) const {
    hwy::Prefetch(soon.values);
    T sum = values[0] * w[0];
    for (size_t j = 1; j < kSize; ++j) sum += values[j] * w[j];
    return sum;
  }

  HWY_INLINE void add_to(T* HWY_RESTRICT w, T step) const {
    for (size_t j = 0; j < kSize; ++j) w[j] += step * values[j];
  }
};

/// Plain loads and stores, because a vector gather is no faster on most processors, and a scatter
/// is slower.
template <class T>
struct SparseRow {
  const T* HWY_RESTRICT values;
  const int32_t* HWY_RESTRICT columns;
  size_t size;

  static HWY_INLINE SparseRow of(const Rows<T>& rows, int64_t i) {
    const int32_t first = rows.offsets[i];
    return {rows.values + first, rows.columns + first,
            static_cast<size_t>(rows.offsets[i + 1] - first)};
  }

  HWY_INLINE size_t column(size_t j) const { return static_cast<size_t>(columns[j]); }
  HWY_INLINE void prefetch() const {
    if (size == 0) return;
    prefetch_range(values, size);
    prefetch_range(columns, size);
  }

  template <class W, class... Soon>
  HWY_INLINE W dot(const W* HWY_RESTRICT w, Soon... soon) const {
    (soon.prefetch(), ...);
    std::array<W, 8> sums{};
    size_t j = 0;
    for (; j + 8 <= size; j += 8) {
      for (size_t l = 0; l < 8; ++l) sums[l] += values[j + l] * w[columns[j + l]];
    }
    W rest = 0;
    for (; j < size; ++j) rest += values[j] * w[columns[j]];
    for (size_t l = 0; l < 4; ++l) sums[l] += sums[l + 4];
    return rest + ((sums[0] + sums[2]) + (sums[1] + sums[3]));
  }

  template <class W, class... Soon>
  HWY_INLINE void add_to(W* HWY_RESTRICT w, W step, Soon... soon) const {
    (soon.prefetch(), ...);
    HWY_UNROLL(4)
    for (size_t j = 0; j < size; ++j) w[columns[j]] += step * values[j];
  }
};

/// How many rows ahead to prefetch, so that memory has a lead of about 8 KiB.
template <class T>
int64_t rows_ahead(const Rows<T>& rows) {
  const int64_t entry_bytes = sizeof(T) + (rows.sparse() ? sizeof(int32_t) : 0);
  const int64_t row_bytes = rows.stored() * entry_bytes / std::max<int64_t>(rows.count, 1);
  return std::clamp<int64_t>(8192 / (row_bytes + 1), 2, 64);
}

/// Calls body(rows, Row{}) with the rows' own scalar and row types.
template <class Body>
void with_row_type(const AnyRows& any, const Body& body) {
  std::visit(
      [&]<class T>(const Rows<T>& rows)
          HWY_ATTR { rows.sparse() ? body(rows, SparseRow<T>{}) : body(rows, DenseRow<T>{}); },
      any);
}

}  // namespace perceptron::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
