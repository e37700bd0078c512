#pragma once

#include <ATen/core/Tensor.h>

#include <string_view>

// The matrix products of the modules, for dense or CSR rows.
namespace perceptron::detail {

/// x·Wᵀ + b, for any input that `as_input` takes.
at::Tensor linear_scores(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias);

/// weight += step · errorsᵀ · rows
void add_rows(const at::Tensor& weight, double step, const at::Tensor& errors,
              const at::Tensor& rows, std::string_view who);

/// a · b, outside autograd.
at::Tensor product(const at::Tensor& a, const at::Tensor& b);

/// a · bᵀ, for two of the same layout.
at::Tensor row_products(const at::Tensor& a, const at::Tensor& b, std::string_view who);

/// Whether so few entries are stored that a product by them beats BLAS on the dense rows.
bool is_very_sparse(const at::Tensor& rows);

}  // namespace perceptron::detail
