// Plain loops, which the compiler vectorizes once for each instruction set.

#include "simd/signs.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/signs.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace perceptron::simd::HWY_NAMESPACE {

constexpr int64_t kValuesWorthThreads = 30'000;

template <class T>
void signs_of(const T* scores, int64_t size, T* signs) {
#pragma omp parallel for simd if (parallel : size > kValuesWorthThreads)
  for (int64_t i = 0; i < size; ++i) {
    const T sign = std::copysign(T{1}, scores[i] + T{0});  // Adding zero turns −0 into +0.
    signs[i] = std::isnan(scores[i]) ? scores[i] : sign;
  }
}

template <class T>
void rows_over_rms(const T* scores, int64_t rows, int64_t width, double times, T* result) {
#pragma omp parallel for if (rows * width > kValuesWorthThreads)
  for (int64_t i = 0; i < rows; ++i) {
    const T* const row = scores + i * width;
    T squares = 0;
#pragma omp simd reduction(+ : squares)
    for (int64_t j = 0; j < width; ++j) squares += row[j] * row[j];
    const T factor =
        squares > 0 ? 1 / (static_cast<T>(times) * std::sqrt(squares / static_cast<T>(width))) : 0;
#pragma omp simd
    for (int64_t j = 0; j < width; ++j) result[i * width + j] = factor * row[j];
  }
}

template <class T>
void triangle(const T* errors, const T* scores, int64_t size, T* kept) {
#pragma omp parallel for simd if (parallel : size > kValuesWorthThreads)
  for (int64_t i = 0; i < size; ++i) {
    const T height = 1 - std::abs(scores[i]);
    kept[i] = errors[i] * ((height + std::abs(height)) / 2);  // a maximum with no branch
  }
}

}  // namespace perceptron::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace perceptron::simd {

template <class T>
void take_signs(const T* scores, int64_t size, T* signs) {
  HWY_EXPORT_T(Loops, signs_of<T>);
  HWY_DYNAMIC_DISPATCH_T(Loops)(scores, size, signs);
}

template <class T>
void divide_by_rms(const T* scores, int64_t rows, int64_t width, double times, T* result) {
  HWY_EXPORT_T(Loops, rows_over_rms<T>);
  HWY_DYNAMIC_DISPATCH_T(Loops)(scores, rows, width, times, result);
}

template <class T>
void keep_near_zero(const T* errors, const T* scores, int64_t size, T* kept) {
  HWY_EXPORT_T(Loops, triangle<T>);
  HWY_DYNAMIC_DISPATCH_T(Loops)(errors, scores, size, kept);
}

template void take_signs(const float*, int64_t, float*);
template void take_signs(const double*, int64_t, double*);
template void divide_by_rms(const float*, int64_t, int64_t, double, float*);
template void divide_by_rms(const double*, int64_t, int64_t, double, double*);
template void keep_near_zero(const float*, const float*, int64_t, float*);
template void keep_near_zero(const double*, const double*, int64_t, double*);

}  // namespace perceptron::simd
#endif
