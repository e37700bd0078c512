#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "simd/rows.h"

namespace perceptron::simd {

enum class Loss : uint8_t { kPerceptron, kHinge, kLogistic };

/// One pass over the rows, for `outputs` two-class problems at once. At each row and output,
///
///     w += rate · g(y·score) · y · x,    b += rate · bias_share · g(y·score) · y
///
/// where g is the loss's negative gradient. The perceptron's rate is constant. For the other
/// two it is rate · remaining², and each row first shrinks w by 1 / (1 + that · decay).
template <class T>
struct Pass {
  Loss loss = Loss::kPerceptron;
  Rows<T> rows;
  const int8_t* signs = nullptr;  // y at [row · signs_stride + output]
  int64_t signs_stride = 1;
  const T* row_weights = nullptr;  // [rows], or null for ones
  const int32_t* order = nullptr;  // [rows], or null for 0, 1, 2, ...

  int64_t outputs = 1;
  T* weight = nullptr;  // [outputs, padded(features)]
  T* bias = nullptr;    // [outputs]
  /// If this is set, the rows are sparse and the weights are [features, feature_stride], with
  /// room for padded(outputs) from each feature's first. A row then
  /// reads one run of weights for each of its entries, and not one cache line for each output.
  int64_t feature_stride = 0;

  /// Optional, shaped like the weights. Each step is added here too, times the fraction of the pass
  /// that went before it. The mean of the weights over the pass is then weight − lag.
  T* weight_lag = nullptr;
  T* bias_lag = nullptr;

  double rate = 1;
  double threshold = 0;  // the perceptron's mistake is y·score ≤ threshold
  double decay = 0;
  double bias_share = 1;
  double remaining = 1;      // the fraction of the whole schedule still to run,
  double spent_per_row = 0;  // and how much of it each row takes

  int64_t* updates = nullptr;           // [outputs], added to
  std::vector<int64_t>* log = nullptr;  // the row of each perceptron update, up to log_limit
  size_t log_limit = 0;
  double* weighted_updates = nullptr;  // [outputs]: optional, the perceptron's by row weight
};

/// Returns false, having stopped there, when a score is not finite.
template <class T>
bool run_pass(const Pass<T>& pass);

/// The instruction set that these loops run on, such as "AVX2".
std::string instruction_set();

}  // namespace perceptron::simd
