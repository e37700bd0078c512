// These loops wait on scattered loads, so vectors would not speed them up.

#include "simd/sparse_products.h"

#include <bit>
#include <numeric>
#include <span>
#include <vector>

namespace perceptron::simd {
namespace {

constexpr int64_t kWorthThreads = 20'000;

/// The entries of some rows, grouped by the low bits of their column.
template <class T>
struct ColumnIndex {
  struct Entry {
    int32_t row, column;
    T value;
  };

  explicit ColumnIndex(const Rows<T>& rows)
      : mask(
            static_cast<int32_t>(std::bit_floor(static_cast<uint32_t>(rows.stored()) | 1) * 2 - 1)),
        starts(int64_t{mask} + 2),
        entries(rows.stored()) {
    for (int64_t e = 0; e < rows.stored(); ++e) ++starts[rows.columns[e] & mask];
    std::inclusive_scan(starts.begin(), starts.end(), starts.begin());
    for (int32_t i = 0; i < rows.count; ++i) {
      for (int32_t e = rows.offsets[i]; e < rows.offsets[i + 1]; ++e) {
        entries[--starts[rows.columns[e] & mask]] = {i, rows.columns[e], rows.values[e]};
      }
    }
  }

  /// All of that column's, and maybe some of others.
  std::span<const Entry> near(int32_t column) const {
    const int32_t* const start = &starts[column & mask];
    return {entries.data() + start[0], entries.data() + start[1]};
  }

  int32_t mask;
  std::vector<int32_t> starts;
  std::vector<Entry> entries;
};

}  // namespace

template <class T>
void score_sparse(const Rows<T>& rows, const T* weight, const T* bias, int64_t outputs, T* scores) {
#pragma omp parallel for collapse(2) if (rows.stored() * outputs > kWorthThreads)
  for (int64_t k = 0; k < outputs; ++k) {
    for (int64_t i = 0; i < rows.count; ++i) {
      const T* const w = weight + k * rows.features;
      double sum = 0;
#pragma omp simd reduction(+ : sum)
      for (int32_t e = rows.offsets[i]; e < rows.offsets[i + 1]; ++e) {
        sum += double{rows.values[e]} * w[rows.columns[e]];
      }
      scores[i * outputs + k] = static_cast<T>(sum + bias[k]);
    }
  }
}

template <class T>
void add_sparse(const Rows<T>& rows, const T* steps, int64_t outputs, T* weight) {
#pragma omp parallel for if (rows.stored() * outputs > kWorthThreads)
  for (int64_t k = 0; k < outputs; ++k) {
    T* const w = weight + k * rows.features;
    for (int64_t i = 0; i < rows.count; ++i) {
      const T step = steps[i * outputs + k];
      if (step == 0) continue;
      for (int32_t e = rows.offsets[i]; e < rows.offsets[i + 1]; ++e) {
        w[rows.columns[e]] += step * rows.values[e];
      }
    }
  }
}

template <class T>
void multiply_sparse(const Rows<T>& a, const Rows<T>& b, T* products) {
  const ColumnIndex<T> index(b);
#pragma omp parallel for if (a.stored() * b.count > kWorthThreads)
  for (int64_t i = 0; i < a.count; ++i) {
    T* const row = products + i * b.count;
    for (int32_t e = a.offsets[i]; e < a.offsets[i + 1]; ++e) {
      const int32_t column = a.columns[e];
      const T value = a.values[e];
      for (const auto& other : index.near(column)) {
        if (other.column == column) row[other.row] += value * other.value;
      }
    }
  }
}

template void score_sparse(const Rows<float>&, const float*, const float*, int64_t, float*);
template void score_sparse(const Rows<double>&, const double*, const double*, int64_t, double*);
template void add_sparse(const Rows<float>&, const float*, int64_t, float*);
template void add_sparse(const Rows<double>&, const double*, int64_t, double*);
template void multiply_sparse(const Rows<float>&, const Rows<float>&, float*);
template void multiply_sparse(const Rows<double>&, const Rows<double>&, double*);

}  // namespace perceptron::simd
