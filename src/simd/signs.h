#pragma once

#include <cstdint>

// The sign activation, and its surrogate slope on the way back.
namespace perceptron::simd {

/// −1 below zero, +1 from zero on, and NaN for NaN.
template <class T>
void take_signs(const T* scores, int64_t size, T* signs);

/// Divides each row of a [rows, width] matrix by `times` its root mean square. A row of zeros stays
/// so.
template <class T>
void divide_by_rms(const T* scores, int64_t rows, int64_t width, double times, T* result);

/// error · max(0, 1 − |score|)
template <class T>
void keep_near_zero(const T* errors, const T* scores, int64_t size, T* kept);

}  // namespace perceptron::simd
