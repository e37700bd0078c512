#include "perceptron/perceptron_layer.h"

#include <ATen/CPUGeneratorImpl.h>

#include <cmath>
#include <numbers>

#include "core/batch.h"
#include "core/checks.h"
#include "core/matrix.h"
#include "core/modes.h"
#include "core/products.h"
#include "nn/linear/linear_training.h"
#include "nn/registration.h"

namespace perceptron {

int64_t PerceptronImpl::update(const at::Tensor& x, const at::Tensor& y) {
  const detail::TrainingMode mode(weight);
  const detail::Batch batch(x, y, weight, options.out_features(), "Perceptron::update");
  adopt_start();
  const at::Tensor signs = batch.signs.to(weight.options());
  const at::Tensor scores = detail::linear_scores(batch.rows, running_weight, running_bias);
  detail::check_finite(scores, batch.rows, "Perceptron::update");

  // This is e = y − f(x), except that a row exactly on the boundary counts as a mistake too.
  const at::Tensor mistakes = signs * scores <= options.required_margin();
  apply_error(batch.rows, (signs + signs) * mistakes);
  return mistakes.count_nonzero().item<int64_t>();
}

void PerceptronImpl::apply_error(const at::Tensor& x, const at::Tensor& error) {
  constexpr std::string_view kWho = "Perceptron::apply_error";
  const detail::TrainingMode mode(weight);
  const at::Tensor rows = detail::as_rows(x, weight, kWho);      // [N, in]
  const at::Tensor e = detail::as_errors(error, x, bias, kWho);  // [N, out]
  detail::check_finite(rows, rows, kWho);
  adopt_start();

  const double step = options.lr() / static_cast<double>(rows.size(0));
  detail::add_rows(running_weight, step, e, rows, kWho);  // += step · eᵀ·rows
  running_bias.add_(e.sum(0), step * options.bias_share());

  const at::Tensor steps = counters[detail::kSteps].add_(1);
  if (options.variant() == Variant::kPlain) return;
  const bool pocket = options.variant() == Variant::kPocket;
  if (pocket && counters[detail::kEpochs].item<int64_t>() > 0) return;
  const double fraction = pocket ? 1 : 1 / steps.item<double>();
  weight.lerp_(running_weight, fraction);
  bias.lerp_(running_bias, fraction);
}

History PerceptronImpl::fit(const at::Tensor& x, const at::Tensor& y, const FitOptions& fit) {
  const detail::TrainingMode mode(weight);
  const detail::Batch batch(x, y, weight, options.out_features(), "Perceptron::fit");
  adopt_start();
  return detail::train_linear({*this, running_weight, running_bias, counters}, batch,
                              {.loss = simd::Loss::kPerceptron,
                               .variant = options.variant(),
                               .rate = 2 * options.lr(),
                               .threshold = options.required_margin(),
                               .bias_share = options.bias_share()},
                              fit, "Perceptron::fit");
}

at::Tensor PerceptronImpl::losses(const at::Tensor& signed_scores) const {
  return (-signed_scores).relu_();
}

PerceptronImpl::PerceptronImpl(const PerceptronOptions& options_) : options(options_) {
  PerceptronImpl::reset();
}

void PerceptronImpl::reset() {
  detail::check_positive(options.lr(), "lr", "Perceptron");
  detail::check_positive(options.bias_share(), "bias_share", "Perceptron");
  TORCH_CHECK_VALUE(options.required_margin() >= 0 && std::isfinite(options.required_margin()),
                    "Perceptron: required_margin must be finite and not negative, but got ",
                    options.required_margin(), ".");
  detail::register_weights(*this, *this, options.in_features(), options.out_features(),
                           "Perceptron");
  const bool plain = options.variant() == Variant::kPlain;
  running_weight = plain ? weight : register_buffer("running_weight", at::zeros_like(weight));
  running_bias = plain ? bias : register_buffer("running_bias", at::zeros_like(bias));
  counters = detail::register_counters(*this);
  reset_parameters();
}

void PerceptronImpl::reset_parameters() {
  const detail::TrainingMode mode(weight);
  std::optional<at::Generator> generator;
  if (options.init_seed()) generator = at::detail::createCPUGenerator(*options.init_seed());
  for (const at::Tensor& tensor : {weight, bias}) {
    tensor.zero_();
    if (options.init() == Init::kZeros) continue;
    const double edge = std::erf(2 / std::numbers::sqrt2);  // The inverse CDF, between ±2.
    tensor.copy_(at::empty(tensor.sizes()).uniform_(-edge, edge, generator).erfinv_() *
                 std::numbers::sqrt2);
  }
  counters.zero_();
  adopt_start();
}

// Until the first step, weights that the caller has written to `weight` are the starting point.
void PerceptronImpl::adopt_start() {
  if (options.variant() == Variant::kPlain || counters[detail::kSteps].item<int64_t>() > 0) return;
  running_weight.copy_(weight);
  running_bias.copy_(bias);
}

void PerceptronImpl::pretty_print(std::ostream& stream) const {
  stream << "perceptron::Perceptron(in_features=" << options.in_features()
         << ", out_features=" << options.out_features() << ", lr=" << options.lr()
         << ", variant=" << name_of(options.variant());
  if (options.required_margin() > 0) stream << ", required_margin=" << options.required_margin();
  if (options.bias_share() != 1) stream << ", bias_share=" << options.bias_share();
  stream << ")";
}

double novikoff_bound(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias) {
  return (detail::squared_lengths(x).max().item<double>() + 1) *
         (weight.square().sum() + bias.square().sum()).item<double>();
}

}  // namespace perceptron
