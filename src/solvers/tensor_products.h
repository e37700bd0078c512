#pragma once

#include <ATen/core/Tensor.h>

#include <memory>
#include <string_view>

#include "solvers/problem.h"

namespace perceptron::solvers {

/// Whether the products with these rows are worth doing on their own device.
bool stays_on_device(const at::Tensor& rows);

std::shared_ptr<const Products> products_with(const at::Tensor& rows, std::string_view who);

}  // namespace perceptron::solvers
