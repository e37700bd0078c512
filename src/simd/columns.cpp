// These loops wait on memory, and the compiler's own vectors keep up with that.

#include "simd/columns.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>

#include "support/parallel.h"

namespace perceptron::simd {
namespace {

/// Calls body(first row, last row, part) for up to 8 parts that are each worth a thread.
template <class T, class Body>
void in_parts(const Rows<T>& rows, int64_t parts, const Body& body) {
  parallel_for(parts,
               [&](int64_t p) { body(rows.count * p / parts, rows.count * (p + 1) / parts, p); });
}

template <class T>
int64_t parts_for(const Rows<T>& rows) {
  return rows.stored() > 100'000 + 64 * rows.features ? 8 : 1;
}

template <class T>
ColumnSummary summarize(const Rows<T>& rows) {
  const int64_t width = rows.features;
  // Sums of distances from the first row keep the digits that a large offset would swamp.
  std::vector<double> origin(width);
  if (!rows.sparse()) std::copy_n(rows.values, width, origin.begin());
  std::vector<std::vector<double>> totals(parts_for(rows));
  in_parts(rows, std::ssize(totals), [&](int64_t first, int64_t last, int64_t part) {
    totals[part].resize(3 * width);
    double* __restrict sum = totals[part].data();
    double* __restrict squares = sum + width;
    double* __restrict largest = squares + width;
    const auto add = [=, from = origin.data()](int64_t j, double value) {
      const double distance = value - from[j];
      sum[j] += distance;
      squares[j] += distance * distance;
      largest[j] = largest[j] > std::abs(value) ? largest[j] : std::abs(value);
    };
    if (rows.sparse()) {
      for (int64_t e = rows.offsets[first]; e < rows.offsets[last]; ++e) {
        add(rows.columns[e], rows.values[e]);
      }
      return;
    }
    for (const T* row = rows.values + first * width; first < last; ++first, row += width) {
#pragma omp simd
      for (int64_t j = 0; j < width; ++j) add(j, row[j]);
    }
  });

  ColumnSummary summary{origin, origin, origin};
  const auto count = static_cast<double>(rows.count);
  for (int64_t j = 0; j < width; ++j) {
    double shift = 0;
    double square = 0;
    summary.largest[j] = 0;
    for (const std::vector<double>& part : totals) {
      shift += part[j] / count;
      square += part[width + j] / count;
      summary.largest[j] = std::max(summary.largest[j], part[2 * width + j]);
    }
    summary.mean[j] += shift;
    // What rounding alone can leave of a constant column must not count as variance.
    const double variance = square - shift * shift;
    const bool constant =
        variance <= 1e-11 * square || std::sqrt(variance) <= 4e-15 * summary.largest[j];
    summary.deviation[j] = constant && std::isfinite(square) ? 0 : std::sqrt(variance);
  }
  return summary;
}

}  // namespace

ColumnSummary summarize_columns(const AnyRows& rows) {
  return std::visit([](const auto& typed) { return summarize(typed); }, rows);
}

template <class T>
bool scale_columns(const Rows<T>& rows, const T* mean, const T* scale, T* out) {
  std::atomic<bool> finite = true;
  in_parts(rows, parts_for(rows), [&](int64_t first, int64_t last, int64_t /*part*/) {
    T zero = 0;  // 0 · result, which stays 0 unless a result is NaN or infinite
    if (rows.sparse()) {
      for (int64_t e = rows.offsets[first]; e < rows.offsets[last]; ++e) {
        out[e] = rows.values[e] / scale[rows.columns[e]];
        zero += 0 * out[e];
      }
    }
    for (int64_t i = first; i < last && !rows.sparse(); ++i) {
      const T* const from = rows.values + i * rows.features;
      T* const to = out + i * rows.features;
#pragma omp simd reduction(+ : zero)
      for (int64_t j = 0; j < rows.features; ++j) {
        to[j] = (from[j] - mean[j]) / scale[j];
        zero += 0 * to[j];
      }
    }
    if (zero != 0) finite = false;
  });
  return finite;
}
template bool scale_columns(const Rows<float>&, const float*, const float*, float*);
template bool scale_columns(const Rows<double>&, const double*, const double*, double*);

}  // namespace perceptron::simd
