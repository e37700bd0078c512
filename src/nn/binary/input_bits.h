#pragma once

#include <ATen/core/Tensor.h>

// Features to bits, in a thermometer code: a bit for each threshold that the value is above.
namespace perceptron::detail {

/// [count, channels], from rows of [positions · channels]. Without a `count`, it chooses one.
at::Tensor fit_input_thresholds(const at::Tensor& rows, int64_t channels,
                                std::optional<int64_t> count);

/// Rows of [positions · channels] to [positions · count · channels] of 0 and 2. Sparse rows stay
/// sparse where they have one position, and a zero sets no bit.
at::Tensor to_input_bits(const at::Tensor& rows, const at::Tensor& thresholds);

}  // namespace perceptron::detail
