#pragma once

#include <vector>

#include "perceptron/fit.h"

namespace perceptron::detail {

/// The row order of epoch number `epoch`.
void shuffle_rows(std::vector<int32_t>& order, uint64_t seed, int64_t epoch);

/// The same as an int64 tensor, which is 0, 1, 2, ... without shuffling.
at::Tensor row_order(int64_t rows, const FitOptions& options, int64_t epoch);

}  // namespace perceptron::detail
