#pragma once

#include "perceptron/sign_layer.h"

namespace perceptron::detail {

/// The trace of a dense layer whose matrix is `matrix_of` its weights. For sparse rows, that
/// function gets only the columns that the rows use.
SignLayer::Trace dense_trace(const WeightAndBias& layer, const at::Tensor& rows,
                             const std::function<at::Tensor(const at::Tensor&)>& matrix_of = {});

}  // namespace perceptron::detail
