#include "nn/scores.h"

#include <ATen/ATen.h>

#include <numeric>

#include "kernels/products.h"
#include "nn/batch.h"
#include "solvers/checks.h"
#include "solvers/rows_view.h"

namespace perceptron::detail {
namespace {

at::Tensor sparse_scores(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias,
                         std::string_view who) {
  const RowsView view(x, who);
  const int64_t rows = x.size(0);
  const int64_t features = x.size(1);
  kernels::Terms all{.rows = std::vector<int32_t>(rows), .coefficients = kernels::Vector(rows, 1)};
  std::iota(all.rows.begin(), all.rows.end(), 0);
  kernels::Vector line(kernels::padded(features + 1));
  kernels::Vector column;
  const at::Tensor scores = at::empty({rows, weight.size(0)}, weight.scalar_type());
  for (int64_t k = 0; k < weight.size(0) && rows > 0; ++k) {
    at::from_blob(line.data(), {features}, at::kDouble).copy_(weight[k]);
    line[features] = bias[k].item<double>();
    kernels::score_rows(view.rows(), all, line, column);
    scores.select(1, k).copy_(at::from_blob(column.data(), {rows}, at::kDouble));
  }
  return scores.to(weight.device());
}

}  // namespace

at::Tensor linear_scores(const at::Tensor& rows, const at::Tensor& weight, const at::Tensor& bias,
                         std::string_view who) {
  // A graph through the rows keeps a copy of the weights, so training on cannot spoil its backward.
  at::Tensor scores = is_sparse(rows)        ? sparse_scores(rows, weight, bias, who)
                      : rows.requires_grad() ? at::linear(rows, weight.clone(), bias)
                                             : at::linear(rows, weight, bias);
  check_finite(scores, rows, who);
  return scores;
}

at::Tensor shaped_scores(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias) {
  constexpr std::string_view kWho = "decision_function";
  return with_batch_shape(linear_scores(as_rows(x, weight, kWho), weight, bias, kWho), x);
}

}  // namespace perceptron::detail
