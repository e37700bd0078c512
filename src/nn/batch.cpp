#include "nn/batch.h"

#include <numeric>

#include "kernels/products.h"
#include "perceptron/sparse.h"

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

at::Tensor as_rows(const at::Tensor& x, const at::Tensor& weight, std::string_view who) {
  const int64_t features = weight.size(-1);
  TORCH_CHECK_VALUE(x.defined(), who, ": the input is an undefined tensor.");
  TORCH_CHECK_VALUE(x.dim() >= 1 && x.size(-1) == features, who,
                    ": the input must have shape [..., ", features, "], but got ", x.sizes(), ".");
  TORCH_CHECK_TYPE(x.dtype() == weight.dtype() || at::isIntegralType(x.scalar_type(), true), who,
                   ": the input is ", x.scalar_type(), " but the module is ", weight.scalar_type(),
                   ". Convert one of them with to().");
  if (!is_sparse(x)) return x.reshape({-1, features}).to(weight.scalar_type());
  TORCH_CHECK_VALUE(x.dim() == 2, who, ": sparse input must be a matrix, but got ", x.sizes(), ".");
  return x.to_sparse_csr().to(weight.scalar_type());
}

at::Tensor as_errors(const at::Tensor& error, const at::Tensor& x, const at::Tensor& bias,
                     std::string_view who) {
  TORCH_CHECK_VALUE(x.numel() > 0, who, ": the input has no rows.");
  std::vector<int64_t> shape = x.sizes().vec();
  shape.back() = bias.numel();
  const at::IntArrayRef full(shape);
  TORCH_CHECK_VALUE(
      error.sizes() == full || (bias.numel() == 1 && error.sizes() == full.slice(0, x.dim() - 1)),
      who, ": the error must have shape ", full, ", but got ", error.sizes(), ".");
  at::Tensor errors = error.reshape({-1, bias.numel()}).to(bias.options());
  check_finite(errors, errors, c10::str(who, "'s error"));
  return errors;
}

at::Tensor with_batch_shape(const at::Tensor& values, const at::Tensor& x) {
  std::vector<int64_t> shape = x.sizes().vec();
  shape.back() = values.size(1);
  return values.reshape(shape);
}

Batch::Batch(const at::Tensor& x, const at::Tensor& y, const at::Tensor& weight, int64_t outputs,
             std::string_view who)
    : rows(as_rows(x.requires_grad() ? x.detach() : x, weight, who)),
      signs(to_signs(y, x.sizes().slice(0, x.dim() - 1), outputs, who)) {
  TORCH_CHECK_VALUE(size() > 0, who, ": the input has no rows.");
}

at::Tensor linear_scores(const at::Tensor& rows, const at::Tensor& weight, const at::Tensor& bias,
                         std::string_view who) {
  // A graph through the rows keeps a copy of the weights, so training on cannot spoil its backward.
  at::Tensor scores = is_sparse(rows)        ? sparse_scores(rows, weight, bias, who)
                      : rows.requires_grad() ? at::linear(rows, weight.clone(), bias)
                                             : at::linear(rows, weight, bias);
  check_finite(scores, rows, who);
  return scores;
}

at::Tensor sample_rows(const at::Tensor& rows, int64_t most) {
  const int64_t every = (1 + rows.size(0) / most) | 1;  // odd, in case two classes alternate
  return is_sparse(rows) ? select_rows(rows, at::arange(0, rows.size(0), every))
                         : rows.slice(0, 0, rows.size(0), every);
}

double mean_squared_length(const at::Tensor& rows, std::string_view who) {
  const at::Tensor mean = squared_lengths(sample_rows(rows, 1024)).mean();
  check_finite(mean, rows, who);
  return mean.item<double>();
}

at::Tensor in_blocks(const at::Tensor& rows, int64_t size,
                     const std::function<at::Tensor(const at::Tensor&)>& map) {
  if (rows.size(0) <= size) return map(rows);
  at::Tensor all;  // Made once: small results between the large temporaries would pin the heap.
  for (int64_t first = 0; first < rows.size(0); first += size) {
    const int64_t last = std::min(rows.size(0), first + size);
    const at::Tensor result = map(is_sparse(rows) ? select_rows(rows, at::arange(first, last))
                                                  : rows.slice(0, first, last));
    if (first == 0) all = result.new_empty({rows.size(0), result.size(1)});
    all.slice(0, first, last) = result;
  }
  return all;
}

void register_weights(torch::nn::Module& module, LinearClassifier& model, int64_t in_features,
                      int64_t out_features, std::string_view who) {
  TORCH_CHECK_VALUE(in_features > 0 && out_features > 0, who,
                    ": in_features and out_features must be positive, but got ", in_features,
                    " and ", out_features, ".");
  model.weight = module.register_parameter("weight", at::zeros({out_features, in_features}), false);
  model.bias = module.register_parameter("bias", at::zeros({out_features}), false);
}

at::Tensor register_counters(torch::nn::Module& module) {
  return module.register_buffer("counters", at::zeros({2}, at::kLong));
}

}  // namespace perceptron::detail
