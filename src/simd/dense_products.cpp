#include "simd/dense_products.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/dense_products.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "simd/row-inl.h"

HWY_BEFORE_NAMESPACE();
namespace perceptron::simd::HWY_NAMESPACE {

/// A tile of the result is kLong by kShort sums, which take three quarters of the registers.
constexpr int64_t kLong = 6;
constexpr int64_t kShort = HWY_MAX_BYTES >= 64 || HWY_ARCH_ARM_A64 ? 4 : 2;
/// The tiles of one task share this many rows of `a`, which then stay in the cache.
constexpr int64_t kTaskRows = 8 * kLong;

/// Calls tile(first row, first column) for each tile. A thread gets the same tiles at each call, so
/// its part of the weights stays in its own cache.
template <class T, class Tile>
void for_each_tile(const Strided<T>& a, const Strided<T>& b, int64_t width, const Tile& tile) {
  const int64_t tasks = (a.rows + kTaskRows - 1) / kTaskRows;
  const int64_t height = ((a.rows + kLong - 1) / kLong + tasks - 1) / tasks * kLong;
  const int64_t across = (b.columns + width - 1) / width;
  const bool by_columns = b.row_stride == 1 || a.column_stride == 1;  // b is then the weights
#pragma omp parallel for if (a.rows * a.columns * b.columns > 200'000)
  for (int64_t task = 0; task < tasks * across; ++task) {
    const int64_t top = (by_columns ? task % tasks : task / across) * height;
    const int64_t left = (by_columns ? task / tasks : task % across) * width;
    for (int64_t i = top; i < std::min(top + height, a.rows); i += kLong) tile(i, left);
  }
}

/// Where each of a tile's rows starts. Past the last row it repeats that one.
template <int64_t kCount, class T>
HWY_INLINE std::array<const T*, kCount> starts(const T* values, int64_t stride, int64_t first,
                                               int64_t count) {
  std::array<const T*, kCount> all;
  for (int64_t i = 0; i < kCount; ++i) all[i] = values + std::min(first + i, count - 1) * stride;
  return all;
}

/// Adds up multiples of kVectors vectors from each row of b. The last may be partial.
template <int64_t kVectors, bool kWhole, class T>
HWY_NOINLINE void tile_of_rows(const Strided<T>& a, const Strided<T>& b, int64_t top, int64_t left,
                               T* result) {
  const Tag<T> d;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  const auto rows = starts<kLong>(a.values, a.row_stride, top, a.rows);
  hn::Vec<Tag<T>> sums[kLong * kVectors];
#pragma GCC unroll 24
  for (auto& sum : sums) sum = hn::Zero(d);
  for (int64_t k = 0; k < a.columns; ++k) {
    const T* const from = b.values + k * b.row_stride + left;
#pragma GCC unroll 24
    for (int64_t s = 0; s < kLong * kVectors; ++s) {
      const auto part =
          kWhole ? hn::LoadU(d, from + s % kVectors * lanes) : hn::LoadN(d, from, b.columns - left);
      sums[s] = hn::MulAdd(hn::Set(d, rows[s / kVectors][k * a.column_stride]), part, sums[s]);
    }
  }
#pragma GCC unroll 24
  for (int64_t s = 0; s < kLong * kVectors; ++s) {
    if (top + s / kVectors >= a.rows) break;
    T* const to = result + (top + s / kVectors) * b.columns + left + s % kVectors * lanes;
    kWhole ? hn::StoreU(sums[s], d, to) : hn::StoreN(sums[s], d, to, b.columns - left);
  }
}

template <class T>
void by_rows(const Strided<T>& a, const Strided<T>& b, T* result) {
  const auto lanes = static_cast<int64_t>(hn::Lanes(Tag<T>()));
  for_each_tile(a, b, kShort * lanes, [&](int64_t top, int64_t left) {
    if (left + kShort * lanes <= b.columns)
      return tile_of_rows<kShort, true>(a, b, top, left, result);
    for (; left < b.columns; left += lanes) tile_of_rows<1, false>(a, b, top, left, result);
  });
}

/// Each sum is the dot product of a row of a and a column of b.
template <class T>
HWY_NOINLINE void tile_of_columns(const Strided<T>& a, const Strided<T>& b, int64_t top,
                                  int64_t left, T* result) {
  const Tag<T> d;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  const auto rows = starts<kLong>(a.values, a.row_stride, top, a.rows);
  const auto columns = starts<kShort>(b.values, b.column_stride, left, b.columns);
  const int64_t whole = a.columns / lanes * lanes;
  hn::Vec<Tag<T>> sums[kLong * kShort];
#pragma GCC unroll 24
  for (int64_t s = 0; s < kLong * kShort; ++s) {
    sums[s] = whole == a.columns
                  ? hn::Zero(d)
                  : hn::Mul(hn::LoadN(d, rows[s / kShort] + whole, a.columns - whole),
                            hn::LoadN(d, columns[s % kShort] + whole, a.columns - whole));
  }
  for (int64_t k = 0; k < whole; k += lanes) {
#pragma GCC unroll 24
    for (int64_t s = 0; s < kLong * kShort; ++s) {
      sums[s] = hn::MulAdd(hn::LoadU(d, rows[s / kShort] + k),
                           hn::LoadU(d, columns[s % kShort] + k), sums[s]);
    }
  }
#pragma GCC unroll 24
  for (int64_t s = 0; s < kLong * kShort; ++s) {
    if (top + s / kShort < a.rows && left + s % kShort < b.columns)
      result[(top + s / kShort) * b.columns + left + s % kShort] = hn::ReduceSum(d, sums[s]);
  }
}

template <class T>
void by_columns(const Strided<T>& a, const Strided<T>& b, T* result) {
  for_each_tile(a, b, kShort,
                [&](int64_t top, int64_t left) { tile_of_columns(a, b, top, left, result); });
}

}  // namespace perceptron::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace perceptron::simd {

template <class T>
void multiply_by_rows(const Strided<T>& a, const Strided<T>& b, T* result) {
  HWY_EXPORT_T(Loops, by_rows<T>);
  if (a.rows > 0) HWY_DYNAMIC_DISPATCH_T(Loops)(a, b, result);
}

template <class T>
void multiply_by_columns(const Strided<T>& a, const Strided<T>& b, T* result) {
  HWY_EXPORT_T(Loops, by_columns<T>);
  if (a.rows > 0) HWY_DYNAMIC_DISPATCH_T(Loops)(a, b, result);
}

template void multiply_by_rows(const Strided<float>&, const Strided<float>&, float*);
template void multiply_by_rows(const Strided<double>&, const Strided<double>&, double*);
template void multiply_by_columns(const Strided<float>&, const Strided<float>&, float*);
template void multiply_by_columns(const Strided<double>&, const Strided<double>&, double*);

}  // namespace perceptron::simd
#endif
