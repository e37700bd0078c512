#include "core/batch.h"

#include <ATen/ATen.h>

#include "core/checks.h"
#include "core/labels.h"
#include "core/rows_view.h"

namespace perceptron::detail {

at::Tensor as_input(const at::Tensor& x, const at::Tensor& weight, std::string_view who) {
  const c10::SymInt features = weight.sym_size(-1);
  TORCH_CHECK_VALUE(x.defined(), who, ": the input is an undefined tensor.");
  TORCH_CHECK_VALUE(x.dim() >= 1 && x.sym_size(-1) == features, who,
                    ": the input must have shape [..., ", features, "], but got ", x.sym_sizes(),
                    ".");
  TORCH_CHECK_VALUE(!is_sparse(x) || x.dim() == 2, who, ": sparse input must be a matrix, but got ",
                    x.sizes(), ".");
  return as_dtype_of(is_sparse(x) ? x.to_sparse_csr() : x, weight, who);
}

at::Tensor as_dtype_of(const at::Tensor& x, const at::Tensor& weight, std::string_view who) {
  const at::ScalarType dtype = x.scalar_type();
  if (dtype == weight.scalar_type()) return x;

  const bool integers = at::isIntegralType(dtype, /*includeBool=*/true);
  TORCH_CHECK_TYPE(integers || at::isReducedFloatingType(dtype), who, ": the input is ", dtype,
                   " but the module is ", weight.scalar_type(), ". Convert one of them with to().");
  at::Tensor cast = x.to(weight.scalar_type());
  if (!integers) return cast;
  if (x.is_cpu() || is_sparse(x)) {
    check_integers_fit(x, weight.scalar_type(), who);
    return cast;
  }
  // An error here would wait for the GPU, and a failed assertion there ruins the CUDA context.
  return cast.masked_fill_(cast.to(dtype).ne(x), NAN);
}

void check_integers_fit(const at::Tensor& x, at::ScalarType dtype, std::string_view who) {
  if (x.is_floating_point()) return;
  const at::Tensor values = (is_sparse(x) ? x.to_sparse_csr().values() : x);
  at::_assert_async(values.to(dtype).to(x.scalar_type()).eq(values).all().cpu(),
                    c10::str(who, ": the input has integers that ", dtype,
                             " would round. Subtract an offset, or use a Double module."));
}

at::Tensor as_rows(const at::Tensor& x, const at::Tensor& weight, std::string_view who) {
  const at::Tensor input = as_input(x, weight, who);
  return input.dim() == 2 ? input : input.reshape({-1, input.size(-1)});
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
  if (!x.is_cpu()) check_integers_fit(x, weight.scalar_type(), who);
}

}  // namespace perceptron::detail
