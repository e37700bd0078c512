#pragma once

#include <cstdint>
#include <new>
#include <span>
#include <vector>

#include "simd/rows.h"

// The matrix products of the exact solvers, in double whatever the rows hold. Below, x̃ is a row
// with a 1 appended, and `weights` is w followed by b, in padded(features + 1) entries. Large jobs
// are cut into parts by their size alone, so the result is the same at any thread count.
namespace perceptron::simd {

/// Starts each vector on a cache line, since a load or a store across two costs twice as much.
template <class T>
struct LineAllocator {
  using value_type = T;
  static constexpr std::align_val_t kLine{64};

  T* allocate(size_t size) { return static_cast<T*>(::operator new(size * sizeof(T), kLine)); }
  void deallocate(T* values, size_t /*size*/) { ::operator delete(values, kLine); }
  bool operator==(const LineAllocator&) const = default;
};

using Vector = std::vector<double, LineAllocator<double>>;

/// Some rows, each with a coefficient c.
struct Terms {
  std::vector<int32_t> rows;
  Vector coefficients;

  int64_t size() const { return std::ssize(rows); }
  void add(int64_t row, double coefficient) {
    rows.push_back(static_cast<int32_t>(row));
    coefficients.push_back(coefficient);
  }
  void clear() {
    rows.clear();
    coefficients.clear();
  }
};

constexpr int64_t kMostAppended = 512;

/// Adds those of `size` ≤ kMostAppended rows whose coefficient is not zero.
void append_nonzero(const int32_t* rows, const double* coefficients, int64_t size, Terms& terms);

/// out[j] = c · x̃·weights for term j. `out` is resized to padded(terms).
void score_rows(const AnyRows& rows, const Terms& terms, const Vector& weights, Vector& out);

/// out += Σ c · x̃
void sum_rows(const AnyRows& rows, const Terms& terms, Vector& out);

/// out += Σ c · x̃², entry by entry.
void sum_squares(const AnyRows& rows, const Terms& terms, Vector& out);

/// out += (Σ c · x̃ x̃ᵀ) weights, without forming the matrix.
void apply_gram(const AnyRows& rows, const Terms& terms, const Vector& weights, Vector& out);

/// The lower triangle of out += Σ c · x̃ x̃ᵀ, for c ≥ 0. `out` is padded(features + 1) square.
void sum_gram(const AnyRows& rows, const Terms& terms, Vector& out);

/// Overwrites such a triangle with its Cholesky factor. Where LAPACK would fail on a pivot that
/// is lost to rounding, as with repeated or constant columns, this raises it to a small floor.
void factor(Vector& matrix, int64_t size);

/// b = (L Lᵀ)⁻¹ b for a factor L.
void solve_factored(const Vector& factor, int64_t size, Vector& b);

}  // namespace perceptron::simd
