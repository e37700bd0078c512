#pragma once

#include <vector>

#include "simd/rows.h"

namespace perceptron::simd {

struct ColumnSummary {
  std::vector<double> mean;
  std::vector<double> deviation;  // of the population
  std::vector<double> largest;    // in magnitude
};

/// One pass, in double, with the same result at any thread count. A NaN or an infinity makes its
/// column's mean NaN or infinite.
ColumnSummary summarize_columns(const AnyRows& rows);

/// out = (value − mean) / scale for each stored value; sparse rows ignore the mean. `out` may be
/// the rows' own values. Returns whether every result is finite.
template <class T>
bool scale_columns(const Rows<T>& rows, const T* mean, const T* scale, T* out);

}  // namespace perceptron::simd
