#pragma once

#include "kernels/products.h"

namespace perceptron::kernels {

/// A smooth convex loss of each row's margin m = y·score, given by its pull: minus its slope.
///
///     logistic    pull = cost / (1 + eᵐ)
///     otherwise   pull = clamp(center + sharpness · (1 − m), 0, cost), a rounded hinge
///
/// Every vector here has padded(rows) entries, and the extra costs are zero.
struct RowLoss {
  bool logistic = false;
  Vector cost;
  Vector center;
  double sharpness = 1;
};

struct Derivatives {
  double first = 0;
  double second = 0;
};

/// Fills in each row's pull and curvature at margins + t · change, and returns the derivatives
/// of the summed loss with respect to t.
Derivatives evaluate(const RowLoss& loss, const Vector& margins, const Vector& change, double t,
                     Vector& pull, Vector& curvature);

struct LogisticTotals {
  double loss = 0;     // Σ cost · log(1 + e⁻ᵐ)
  double entropy = 0;  // Σ cost · entropy(α / cost), the dual's
};

LogisticTotals logistic_totals(const Vector& cost, const Vector& margins, const Vector& alpha);

}  // namespace perceptron::kernels
