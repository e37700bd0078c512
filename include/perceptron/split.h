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
/// `repeat` of a seed is another split.
Split stratified_split(const at::Tensor& y, double test_fraction = 0.3, uint64_t seed = 0,
                       int64_t repeat = 0);

/// Cross-validation: every row is a test row of exactly one of the splits.
std::vector<Split> stratified_folds(const at::Tensor& y, int64_t folds, uint64_t seed = 0);

/// The order that numpy.random.RandomState(seed).shuffle gives to this many rows, for repeating a
/// split that was made in Python.
at::Tensor numpy_permutation(int64_t rows, uint32_t seed);

}  // namespace perceptron
