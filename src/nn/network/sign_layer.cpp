// The dense layer's part in a network, and what all layers share.

#include <ATen/ATen.h>

#include "core/products.h"
#include "core/rows_view.h"
#include "nn/network/layers.h"
#include "perceptron/classifier.h"

namespace perceptron {

void detail::add_normalized(const at::Tensor& tensor, const at::Tensor& step,
                            const at::Tensor& size) {
  const at::Tensor flat = step.reshape({-1});
  const double root = std::sqrt(static_cast<double>(step.numel()));
  if (!step.is_cpu()) {  // Reading a value would wait for the device.
    tensor.addcmul_(step, flat.dot(flat).clamp_min_(1e-36).rsqrt_().mul_(size), root);
  } else if (const auto square = flat.dot(flat).item<double>(); square != 0) {
    tensor.add_(step, size.item<double>() * root / std::sqrt(square));
  }
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the tensor's contents.
void SignLayer::move_weight(const Trace& trace, const at::Tensor& error, const at::Tensor& size) {
  detail::add_normalized(weight, weight_step(trace, error), size);
}

SignLayer::Trace LinearClassifier::trace(const at::Tensor& rows) const {
  return {rows, detail::is_sparse(rows) ? row_scores(rows)
                                        : detail::quick_product(rows, weight).add_(bias)};
}

at::Tensor LinearClassifier::weight_step(const Trace& trace, const at::Tensor& error) const {
  return detail::quick_product(error.t(), trace.input.to_dense().t());
}

at::Tensor LinearClassifier::input_error(const Trace& /*trace*/, const at::Tensor& error,
                                         const at::Tensor& through) const {
  return detail::quick_product(error, through.t());
}

void LinearClassifier::move_weight(const Trace& trace, const at::Tensor& error,
                                   const at::Tensor& size) {
  if (!detail::is_very_sparse(trace.input)) return SignLayer::move_weight(trace, error, size);
  // ‖eᵀx‖² = Σ (e·eᵀ) ∘ (x·xᵀ), so the step's size is known without touching every weight.
  const at::Tensor rows = detail::row_products(trace.input, trace.input, "move_weight");
  const auto square = (error.mm(error.t()) * rows).sum().item<double>();
  if (square <= 0) return;
  detail::add_rows(weight,
                   size.item<double>() * std::sqrt(static_cast<double>(weight.numel()) / square),
                   error, trace.input, "move_weight");
}

}  // namespace perceptron
