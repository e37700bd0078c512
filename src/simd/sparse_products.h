#pragma once

#include "simd/rows.h"

// Products whose cost follows the stored entries of CSR rows, and not their width. The dense
// matrices are row-major, and each result is the same at any thread count.
namespace perceptron::simd {

/// scores [rows, outputs] = rows · weightᵀ + bias, summed in double.
template <class T>
void score_sparse(const Rows<T>& rows, const T* weight, const T* bias, int64_t outputs, T* scores);

/// weight [outputs, features] += stepsᵀ · rows, for steps of [rows, outputs].
template <class T>
void add_sparse(const Rows<T>& rows, const T* steps, int64_t outputs, T* weight);

/// products [a's rows, b's rows] += a · bᵀ
template <class T>
void multiply_sparse(const Rows<T>& a, const Rows<T>& b, T* products);

}  // namespace perceptron::simd
