#pragma once

#include <cstdint>

namespace perceptron::simd {

/// One step of Adam, RMSprop or SGD with momentum, which differ only in these numbers. For each
/// weight w with the direction g and the moments m and v:
///
///     m = first_kept · m + first_new · g
///     v = second_kept · v + second_new · g²
///     w = weight_kept · w + rate · m / (√v + epsilon)
struct Descent {
  double first_kept = 0, first_new = 0;
  double second_kept = 0, second_new = 0;
  double weight_kept = 1, rate = 0, epsilon = 1;
};

/// The directions are [runs, length]. Run i of them moves run places[i] of the other three arrays,
/// or run i if `places` is null.
template <class T>
void descend(const Descent& step, const T* directions, const int64_t* places, int64_t runs,
             int64_t length, T* weights, T* first, T* second);

}  // namespace perceptron::simd
