#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <memory>

#include "perceptron/error.h"
#include "simd/products.h"

// The two-class problems behind perceptron/solvers.h, on plain vectors: a tensor operation costs
// more than a whole step does on small data, and a comparison solves thousands of those.
// `weights` is always w followed by b.
namespace perceptron::solvers {

using simd::Terms;
using simd::Vector;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

double dot(const Vector& a, const Vector& b);
void add_scaled(Vector& to, double scale, const Vector& from);

/// The products of simd/products.h with one matrix, wherever it lies. Terms are in the rows' order.
class Products {
 public:
  virtual ~Products() = default;

  /// Null if they are on a device.
  virtual const simd::AnyRows* rows() const = 0;

  virtual void score_rows(const Terms& terms, const Vector& weights, Vector& out) const = 0;
  virtual void sum_rows(const Terms& terms, Vector& out) const = 0;
  virtual void sum_squares(const Terms& terms, Vector& out) const = 0;
  virtual void apply_gram(const Terms& terms, const Vector& weights, Vector& out) const = 0;
  virtual void sum_gram(const Terms& terms, Vector& out) const = 0;
};

struct Problem {
  std::shared_ptr<const Products> products;
  int64_t features = 0;
  double row_length = 0;  // the mean number of stored entries, and one for the bias
  Vector mean_squares;    // of each column
  Terms signs;            // the rows in play, each with its y
  Vector cost;            // padded(count): C times the row's weight; infinite for a hard margin
  double tolerance = 0;
  double work_left = 0;  // in multiply-adds

  Interrupt interrupt;

  bool has_work() const {
    if (interrupt) interrupt();
    return work_left > 0;
  }
  int64_t count() const { return signs.size(); }
  double sign(int64_t i) const { return signs.coefficients[i]; }
  Vector zero_weights() const { return Vector(simd::padded(features + 1)); }
  double pass_work() const { return static_cast<double>(count()) * row_length; }
  void spend_on_rows(int64_t visited) { work_left -= static_cast<double>(visited) * row_length; }

  /// Makes `terms` the rows whose coefficient(i) is not zero.
  template <class Coefficient>
  void gather(Terms& terms, const Coefficient& coefficient) const {
    terms.clear();
    terms.rows.reserve(count());
    terms.coefficients.reserve(count());
    std::array<double, simd::kMostAppended> values;
    for (int64_t first = 0; first < count(); first += simd::kMostAppended) {
      const int64_t size = std::min(simd::kMostAppended, count() - first);
#pragma omp simd
      for (int64_t i = 0; i < size; ++i) values[i] = coefficient(first + i);
      simd::append_nonzero(&signs.rows[first], values.data(), size, terms);
    }
  }

  /// The mean ‖x‖² + 1.
  double mean_square_length() const;

  double dot_without_bias(const Vector& a, const Vector& b) const;

  /// Each row's y·(w·x + b).
  Vector margins(const Vector& weights);

  /// Σ α·y·x̃
  Vector combine(const Vector& alpha);

  /// Shrinks the heavier class's α until Σ α·y = 0, which a free bias demands of a dual point.
  /// Returns Σ α.
  double balance(Vector& alpha) const;
};

/// Weights, and a dual point that proves how close to the optimum they are.
struct Certified {
  Vector weights;
  Vector alpha;
  double objective = kInfinity;
  double lower_bound = 0;

  /// As a fraction of the objective.
  double gap() const { return 1 - lower_bound / objective; }

  bool within(double tolerance) const {
    return objective < kInfinity && objective - lower_bound <= tolerance * objective;
  }
};

Certified solve_hinge(Problem& problem);
Certified solve_hard_margin(Problem& problem, const Vector& separator);
Certified solve_log_loss(Problem& problem);

/// A separator, a point in both convex hulls, or neither when the work runs out.
struct Evidence {
  Vector separator;
  Vector hull_weights;
};

Evidence find_separator(Problem& problem);

}  // namespace perceptron::solvers
