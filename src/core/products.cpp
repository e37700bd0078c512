#include "core/products.h"

#include <ATen/ATen.h>

#include "core/batch.h"
#include "core/modes.h"
#include "core/rows_view.h"
#include "simd/dense_products.h"
#include "simd/sparse_products.h"

namespace perceptron::detail {
namespace {

at::Tensor sparse_scores(const at::Tensor& rows, const at::Tensor& weight, const at::Tensor& bias,
                         std::string_view who) {
  TORCH_CHECK_VALUE(weight.dim() == 2 && bias.numel() == weight.size(0), who,
                    ": expected a weight matrix and a bias for each of its rows, but got ",
                    weight.sizes(), " and ", bias.sizes(), ".");
  const RowsView view(rows, who);
  const at::Tensor w = weight.cpu().contiguous();
  const at::Tensor b = bias.to(w.options()).contiguous();
  const at::Tensor scores = at::empty({rows.size(0), w.size(0)}, w.scalar_type());
  AT_DISPATCH_FLOATING_TYPES(w.scalar_type(), "scores", [&] {
    simd::score_sparse(view.as<scalar_t>(), w.const_data_ptr<scalar_t>(),
                       b.const_data_ptr<scalar_t>(), w.size(0), scores.data_ptr<scalar_t>());
  });
  return scores.to(weight.device());
}

}  // namespace

at::Tensor linear_scores(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias) {
  constexpr std::string_view kWho = "decision_function";
  const at::Tensor input = as_input(x, weight, kWho);
  // A graph through the input keeps a copy of the weights, so an update cannot spoil its backward.
  const at::Tensor w = input.requires_grad() ? weight.clone() : weight;
  if (wants_full_precision(input)) return input.matmul(w.t()) + bias;
  if (!is_sparse(input)) return at::linear(input, w, bias);
  if (!at::GradMode::is_enabled() ||
      !(input.requires_grad() || w.requires_grad() || bias.requires_grad())) {
    return sparse_scores(input, w, bias, kWho);
  }
  const RowsView with_checked_indices(input, kWho);
  const NoAutocast no_autocast;
  return at::addmm(bias, input, w.t());
}

void add_rows(const at::Tensor& weight, double step, const at::Tensor& errors,
              const at::Tensor& rows, std::string_view who) {
  if (!is_very_sparse(rows) || !weight.is_cpu() || !weight.is_contiguous()) {
    weight.addmm_(errors.t(), rows.to_dense(), /*beta=*/1, /*alpha=*/step);
    return;
  }
  const RowsView view(rows, who);
  const at::Tensor steps = (step * errors).contiguous();
  mark_changed(weight);
  AT_DISPATCH_FLOATING_TYPES(weight.scalar_type(), "add_rows", [&] {
    simd::add_sparse(view.as<scalar_t>(), steps.const_data_ptr<scalar_t>(), weight.size(0),
                     weight.data_ptr<scalar_t>());
  });
}

at::Tensor product(const at::Tensor& a, const at::Tensor& b) {
  const bool fits =
      a.dim() == 2 && b.dim() == 2 && a.size(1) == b.size(0) && a.dtype() == b.dtype();
  if (!fits || !suits_loops(a) || !suits_loops(b)) return a.mm(b);
  const bool by_columns =
      b.stride(0) == 1 && a.stride(1) == 1 && (b.stride(1) > 1 || b.size(1) == 1);
  const at::Tensor right = by_columns ? b : b.contiguous();
  at::Tensor result = a.new_empty({a.size(0), b.size(1)});
  AT_DISPATCH_FLOATING_TYPES(a.scalar_type(), "product", [&] {
    const auto view = [](const at::Tensor& x) {
      return simd::Strided{x.const_data_ptr<scalar_t>(), x.size(0), x.size(1), x.stride(0),
                           x.stride(1)};
    };
    (by_columns
         ? simd::multiply_by_columns<scalar_t>
         : simd::multiply_by_rows<scalar_t>)(view(a), view(right), result.data_ptr<scalar_t>());
  });
  return result;
}

at::Tensor row_products(const at::Tensor& a, const at::Tensor& b, std::string_view who) {
  if (!is_sparse(a)) return a.mm(b.t());
  const RowsView left(a, who);
  const RowsView right(b, who);
  const at::Tensor products = at::zeros({a.size(0), b.size(0)}, a.scalar_type());
  AT_DISPATCH_FLOATING_TYPES(a.scalar_type(), "row_products", [&] {
    simd::multiply_sparse(left.as<scalar_t>(), right.as<scalar_t>(), products.data_ptr<scalar_t>());
  });
  return products.to(a.device());
}

bool is_very_sparse(const at::Tensor& rows) {
  return is_sparse(rows) && rows.is_cpu() && 32 * rows._nnz() < rows.numel();
}

}  // namespace perceptron::detail
