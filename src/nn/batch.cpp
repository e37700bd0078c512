#include "nn/batch.h"

#include "solvers/checks.h"
#include "solvers/labels.h"
#include "solvers/rows_view.h"

namespace perceptron::detail {

at::Tensor as_rows(const at::Tensor& x, const at::Tensor& weight, std::string_view who) {
  const int64_t features = weight.size(-1);
  TORCH_CHECK_VALUE(x.defined(), who, ": the input is an undefined tensor.");
  TORCH_CHECK_VALUE(x.dim() >= 1 && x.size(-1) == features, who,
                    ": the input must have shape [..., ", features, "], but got ", x.sizes(), ".");
  TORCH_CHECK_TYPE(x.dtype() == weight.dtype() || at::isIntegralType(x.scalar_type(), true), who,
                   ": the input is ", x.scalar_type(), " but the module is ", weight.scalar_type(),
                   ". Convert one of them with to().");
  if (!is_sparse(x)) return (x.dim() == 2 ? x : x.reshape({-1, features})).to(weight.scalar_type());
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
    : rows(as_rows(without_graph(x), weight, who)),
      signs(to_signs(y, x.sizes().slice(0, x.dim() - 1), outputs, who)) {
  TORCH_CHECK_VALUE(size() > 0, who, ": the input has no rows.");
}

}  // namespace perceptron::detail
