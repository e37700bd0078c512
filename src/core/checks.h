#pragma once

#include <ATen/core/Tensor.h>

#include <string_view>

// Here and wherever it appears, `who` names the operation in an error.
namespace perceptron::detail {

/// For when something computed from `x` is not finite: says where the cause lies, and throws.
[[noreturn]] void fail_not_finite(const at::Tensor& x, std::string_view who);

/// Throws that way unless all of `result` is finite. A sparse one has its indices checked too.
void check_finite(const at::Tensor& result, const at::Tensor& x, std::string_view who);

/// With their gradients and moments, this many floats take 8 GB.
constexpr int64_t kMostWeights = 500'000'000;

/// Refuses a linear model too large to allocate.
void check_weight_count(int64_t features, int64_t units);

void check_positive(double value, std::string_view name, std::string_view who);

}  // namespace perceptron::detail
