// The perceptron as a layer of a network.

#include "nn/layers/dense.h"

#include <ATen/ATen.h>

#include "core/matrix.h"
#include "core/products.h"
#include "core/rows_view.h"
#include "perceptron/perceptron_layer.h"

namespace perceptron {

SignLayer::Trace detail::dense_trace(
    const WeightAndBias& layer, const at::Tensor& rows,
    const std::function<at::Tensor(const at::Tensor&)>& matrix_of) {
  const auto matrix = [&](const at::Tensor& own) { return matrix_of ? matrix_of(own) : own; };
  if (!is_sparse(rows)) return {rows, product(rows, matrix(layer.weight).t()).add_(layer.bias)};
  const auto [columns, used] = used_columns(rows);
  const at::Tensor weight = matrix(layer.weight.t().index_select(0, columns));  // [columns, units]
  return {rows, at::addmm(layer.bias, used, weight), used, columns};
}

SignLayer::Trace PerceptronImpl::trace(const at::Tensor& rows) const {
  return detail::dense_trace(*this, rows);
}

at::Tensor PerceptronImpl::weight_step(const Trace& trace, const at::Tensor& error) const {
  return trace.columns.defined() ? trace.saved.t().mm(error).t()
                                 : detail::product(error.t(), trace.input);
}

at::Tensor PerceptronImpl::input_error(const Trace& /*trace*/, const at::Tensor& error,
                                       const at::Tensor& through) const {
  return detail::product(error, through);
}

}  // namespace perceptron
