#pragma once

#include <cstdint>

// The matrix products of a network's step. They are small, so the time that a BLAS library takes to
// pack its operands would be a large part of theirs. These loops read the operands where they lie.
// Each result is row-major, and is the same at any thread count.
namespace perceptron::simd {

/// A borrowed matrix whose entry (i, j) is values[i · row_stride + j · column_stride].
template <class T>
struct Strided {
  const T* values;
  int64_t rows, columns;
  int64_t row_stride, column_stride;
};

/// result = a · b, where the rows of b are contiguous.
template <class T>
void multiply_by_rows(const Strided<T>& a, const Strided<T>& b, T* result);

/// result = a · b, where the rows of a and the columns of b are contiguous.
template <class T>
void multiply_by_columns(const Strided<T>& a, const Strided<T>& b, T* result);

}  // namespace perceptron::simd
