#pragma once

#include <cstdint>

// Standardizing a [rows, units] matrix of scores over its rows, and the way back. Each result is
// the same at any thread count.
namespace perceptron::simd {

template <class T>
struct BatchNorm {
  int64_t rows, units;
  T gain;
  const T* scores;
  T* mean;               // [units], which `standardize` fills,
  T* inverse_deviation;  // and the same
};

/// z = gain · ((score − mean) / √(variance + floor) + shift), and its signs.
template <class T>
void standardize(const BatchNorm<T>& batch, double floor, const T* shift, T* z, T* signs);

/// The gradient of Σ error · z for the scores, and each unit's Σ error.
template <class T>
void unstandardize(const BatchNorm<T>& batch, const T* errors, T* score_errors, T* shift_errors);

}  // namespace perceptron::simd
