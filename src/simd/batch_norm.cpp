// Plain loops, which the compiler vectorizes once for each instruction set.

#include "simd/batch_norm.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "support/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/batch_norm.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace perceptron::simd::HWY_NAMESPACE {

/// Calls body(index, unit, first sum, second sum) for every score, and returns the two sums of each
/// unit as means over the rows.
template <class T, class Body>
std::vector<T> sweep(const BatchNorm<T>& batch, const Body& body) {
  const int64_t units = batch.units;
  const int64_t parts = batch.rows * units > 50'000 ? 4 : 1;
  std::vector<std::vector<T>> sums(parts);
  parallel_for(parts, [&](int64_t part) HWY_ATTR {
    sums[part].resize(2 * units);
    T* const sum = sums[part].data();
    const Body own = body;  // so that no store can change what it holds
    for (int64_t i = batch.rows * part / parts; i < batch.rows * (part + 1) / parts; ++i) {
#pragma omp simd
      for (int64_t j = 0; j < units; ++j) own(i * units + j, j, sum[j], sum[units + j]);
    }
  });
  for (int64_t part = 1; part < parts; ++part)
    std::ranges::transform(sums[0], sums[part], sums[0].begin(), std::plus{});
  for (T& sum : sums[0]) sum /= static_cast<T>(batch.rows);
  return sums[0];
}

template <class T>
void to_standard(const BatchNorm<T>& batch, double floor, const T* shift, T* z, T* signs) {
  const auto [rows, units, gain, scores, mean, inverse] = batch;
  // Distances from the first row keep the digits that a large offset would swamp.
  const std::vector<T> means =
      sweep(batch, [=](int64_t at, int64_t j, T& sum, T& squares) HWY_ATTR {
        const T distance = scores[at] - scores[j];
        sum += distance;
        squares += distance * distance;
      });
  for (int64_t j = 0; j < units; ++j) {
    mean[j] = scores[j] + means[j];
    inverse[j] = 1 / std::sqrt(std::max<T>(means[units + j] - means[j] * means[j], 0) +
                               static_cast<T>(floor));
  }
  sweep(batch, [=](int64_t at, int64_t j, T&, T&) HWY_ATTR {
    z[at] = gain * ((scores[at] - mean[j]) * inverse[j] + shift[j]);
    signs[at] = std::copysign(T{1}, z[at] + T{0});  // Adding zero turns −0 into +0.
  });
}

template <class T>
void from_standard(const BatchNorm<T>& batch, const T* errors, T* score_errors, T* shift_errors) {
  const auto [rows, units, gain, scores, mean, inverse] = batch;
  const std::vector<T> means = sweep(batch, [=](int64_t at, int64_t j, T& sum, T& along) HWY_ATTR {
    sum += errors[at];
    along += errors[at] * (scores[at] - mean[j]) * inverse[j];
  });
  for (int64_t j = 0; j < units; ++j) shift_errors[j] = means[j] * static_cast<T>(rows);
  // What would only move the mean or the deviation is taken out.
  sweep(batch, [=, of = means.data()](int64_t at, int64_t j, T&, T&) HWY_ATTR {
    score_errors[at] = (errors[at] - of[j] - of[units + j] * (scores[at] - mean[j]) * inverse[j]) *
                       (gain * inverse[j]);
  });
}

}  // namespace perceptron::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace perceptron::simd {

template <class T>
void standardize(const BatchNorm<T>& batch, double floor, const T* shift, T* z, T* signs) {
  HWY_EXPORT_T(Loops, to_standard<T>);
  HWY_DYNAMIC_DISPATCH_T(Loops)(batch, floor, shift, z, signs);
}

template <class T>
void unstandardize(const BatchNorm<T>& batch, const T* errors, T* score_errors, T* shift_errors) {
  HWY_EXPORT_T(Loops, from_standard<T>);
  HWY_DYNAMIC_DISPATCH_T(Loops)(batch, errors, score_errors, shift_errors);
}

template void standardize(const BatchNorm<float>&, double, const float*, float*, float*);
template void standardize(const BatchNorm<double>&, double, const double*, double*, double*);
template void unstandardize(const BatchNorm<float>&, const float*, float*, float*);
template void unstandardize(const BatchNorm<double>&, const double*, double*, double*);

}  // namespace perceptron::simd
#endif
