#pragma once

#include "simd/products.h"

namespace perceptron::simd {

/// A smooth convex loss of each row's margin m = y·score, given by its negative gradient. That
/// is called alpha, because at the optimum it is the row's dual variable.
///
///     logistic    alpha = cost / (1 + eᵐ)
///     otherwise   alpha = clamp(center + sharpness · (1 − m), 0, cost), a rounded hinge
///
/// Every vector here has padded(rows) entries, and the extra costs are zero.
struct RowLoss {
  bool logistic = false;
  std::span<const double> cost;
  Vector center;
  double sharpness = 1;
};

struct Derivatives {
  double first = 0;
  double second = 0;
};

/// Fills in each row's alpha and curvature at margins + t · change, and returns the derivatives
/// of the summed loss with respect to t.
Derivatives evaluate(const RowLoss& loss, const Vector& margins, const Vector& change, double t,
                     Vector& alpha, Vector& curvature);

struct LogisticTotals {
  double loss = 0;     // Σ cost · log(1 + e⁻ᵐ)
  double entropy = 0;  // Σ cost · entropy(α / cost), the dual's
};

LogisticTotals logistic_totals(const Vector& cost, const Vector& margins, const Vector& alpha);

}  // namespace perceptron::simd
