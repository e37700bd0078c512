#pragma once

#include <ATen/core/Tensor.h>

#include <vector>

namespace perceptron {

/// Row indices, each in increasing order.
struct Split {
  at::Tensor train;
  at::Tensor test;
};

/// Holds out `test_fraction` of each class of the class indices `y`, but never its last row. Each
/// `repeat` of a seed is another split. Rows with the same index in `groups` stay on one side.
Split stratified_split(const at::Tensor& y, double test_fraction = 0.3, uint64_t seed = 0,
                       int64_t repeat = 0, const at::Tensor& groups = {});

/// Cross-validation: every row is a test row of exactly one of the splits.
std::vector<Split> stratified_folds(const at::Tensor& y, int64_t folds, uint64_t seed = 0,
                                    const at::Tensor& groups = {});

/// The rows of a matrix that equal an earlier one in every column.
struct Copies {
  int64_t rows = 0;
  /// Those of them that chance explains: the columns allow few different rows, or that one is a
  /// large part of the table.
  int64_t expected = 0;
  /// int64 [rows], for splitting: it joins each of the others to its original. Undefined for none.
  at::Tensor groups;
};

Copies find_copies(const at::Tensor& x);

/// The order that numpy.random.RandomState(seed).shuffle gives to this many rows, for repeating a
/// split that was made in Python.
at::Tensor numpy_permutation(int64_t rows, uint32_t seed);

}  // namespace perceptron
