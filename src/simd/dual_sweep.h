#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "simd/products.h"

namespace perceptron::simd {

/// The state of coordinate descent on the SVM's dual, with shrinking (Hsieh et al., 2008).
struct DualState {
  /// What a step needs of one row, kept together so that a sweep reads it in order.
  struct Coordinate {
    int32_t row;
    float sign;
    double cost;  // 0 ≤ alpha ≤ cost
    double alpha = 0;
    double earlier_alpha = 0;      // after the sweep before
    double inverse_curvature = 0;  // 1 / (‖x‖² + bias_gain), found on the first visit
  };
  static constexpr double kInfinity = std::numeric_limits<double>::infinity();

  std::vector<Coordinate> coordinates;
  int64_t active = 0;    // the first `active` are swept, in order; shrinking swaps the rest out
  Vector weights;        // w = Σ α·y·x, then b
  double bias_gain = 1;  // b moves by this times each change of Σ α·y
  double imbalance = 0;  // Σ α·y
  Vector earlier_weights;
  double earlier_imbalance = 0;

  // The extremes of the projected gradient in the last sweep.
  double highest = kInfinity;
  double lowest = -kInfinity;
};

void sweep_dual(const AnyRows& rows, DualState& state);

/// Nesterov's step: carries α on by `momentum` times its change since the last call, within its
/// bounds. Only the first `swept` coordinates may have changed.
void extrapolate_dual(const AnyRows& rows, int64_t swept, double momentum, DualState& state);

}  // namespace perceptron::simd
