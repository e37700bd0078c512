#pragma once

#include <ATen/core/Tensor.h>

// What stands in for the slope of a sign. On the CPU these run as compiled loops.
namespace perceptron::detail {

/// Each row of a matrix, divided by `times` its root mean square. A row of zeros stays so.
at::Tensor over_row_rms(const at::Tensor& scores, double times);

/// error · max(0, 1 − |score|)
at::Tensor times_triangle(const at::Tensor& error, const at::Tensor& scores);

}  // namespace perceptron::detail
