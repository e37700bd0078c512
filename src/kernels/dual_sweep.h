#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "kernels/products.h"

namespace perceptron::kernels {

/// The state of coordinate descent on the SVM's dual, with shrinking (Hsieh et al., 2008).
struct DualState {
  /// What a step needs of one row, kept together so that a sweep reads it in order.
  struct Coordinate {
    int32_t row;
    float sign;
    double alpha;
    double cost;               // 0 ≤ alpha ≤ cost
    double inverse_curvature;  // 1 / (‖x‖² + bias_gain), found on the first visit
  };
  static constexpr double kInfinity = std::numeric_limits<double>::infinity();

  std::vector<Coordinate> coordinates;
  int64_t active = 0;    // the first `active` are swept, in order; shrinking swaps the rest out
  Vector line;           // w = Σ α·y·x, then b
  double bias_gain = 1;  // b moves by this times each change of Σ α·y
  double imbalance = 0;  // Σ α·y

  // The extremes of the projected gradient in the last sweep.
  double highest = kInfinity;
  double lowest = -kInfinity;
};

void sweep_dual(const AnyRows& rows, DualState& state);

}  // namespace perceptron::kernels
