#include "perceptron/backprop.h"

#include <ATen/ATen.h>
#include <torch/csrc/autograd/autograd.h>

#include "core/checks.h"
#include "core/modes.h"
#include "nn/network/layers.h"
#include "nn/network/minibatches.h"
#include "nn/registration.h"
#include "nn/state.h"

namespace perceptron {
namespace {

constexpr std::string_view kBackprop = "BackpropNetwork";

at::Tensor relu(const at::Tensor& scores) {
  return at::threshold(scores, 0, 0);  // Unlike at::relu, it runs on the meta device.
}

}  // namespace

History BackpropNetworkImpl::fit(const at::Tensor& x, const at::Tensor& y, const FitOptions& fit) {
  const detail::TrainingMode mode(counters);
  const detail::Minibatch all =
      detail::all_rows(x, y, fit.row_weights(), detail::input_like(layers, options.in_features()),
                       options.out_features(), "BackpropNetwork::fit");
  // Autograd works on a copy, whatever mode this module was made in.
  std::optional<detail::DefaultModes> usual(std::in_place);
  const auto copy = std::dynamic_pointer_cast<BackpropNetworkImpl>(clone());
  const std::vector<at::Tensor> weights = copy->parameters();
  for (const at::Tensor& tensor : weights) tensor.requires_grad_();
  usual.reset();
  auto number = steps.item<int64_t>();

  const auto take_step = [&](const detail::Minibatch& batch) {
    const detail::DefaultModes modes;
    const at::Tensor scores = detail::through_layers(
        copy->layers, batch.rows.is_inference() ? batch.rows.clone() : batch.rows, relu);
    const torch::NoGradGuard no_grad;
    at::Tensor error = output_errors::cross_entropy(scores, batch.targets);
    if (batch.weights.defined()) error *= batch.weights;
    std::vector<at::Tensor> gradients =
        torch::autograd::grad({scores}, weights, {error / -error.size(0)});
    for (at::Tensor& gradient : gradients) gradient = gradient.contiguous();  // as the weights are
    const std::vector ages(weights.size(),
                           at::full({}, ++number, scores.options().dtype(at::kFloat)));
    at::_fused_adamw_(weights, gradients, copy->first_moments, copy->second_moments, {}, ages,
                      options.lr() * batch.schedule, 0.9, 0.999, options.weight_decay(), 1e-8,
                      false, false);
    return detail::Output{scores.detach(), error};
  };
  const auto publish = [&] {
    detail::load_state(detail::state_of(*this), detail::state_of(*copy));
    steps.fill_(number);
  };
  return detail::train_network(
      *this, counters, all, fit,
      {kBackprop, copy->layers, options.batch_size(), take_step, {}, publish});
}

at::Tensor BackpropNetworkImpl::decision_function(const at::Tensor& x) const {
  return detail::network_scores(layers, x, options.in_features(), relu, kBackprop);
}

BackpropNetworkImpl::BackpropNetworkImpl(BackpropNetworkOptions options_)
    : options(std::move(options_)) {
  BackpropNetworkImpl::reset();
}

void BackpropNetworkImpl::reset() {
  detail::check_positive(options.lr(), "lr", kBackprop);
  detail::check_positive(static_cast<double>(options.batch_size()), "batch_size", kBackprop);
  layers = detail::make_layers(detail::shape_of(options), kBackprop);
  detail::register_layers(*this, layers);
  first_moments.clear();
  second_moments.clear();
  for (const at::Tensor& tensor : parameters()) {
    const size_t i = first_moments.size();
    first_moments.push_back(register_buffer(c10::str("first_moment", i), at::zeros_like(tensor)));
    second_moments.push_back(register_buffer(c10::str("second_moment", i), at::zeros_like(tensor)));
  }
  counters = detail::register_counters(*this);
  steps = register_buffer("steps", at::zeros({1}, at::kLong));
  reset_parameters();
}

void BackpropNetworkImpl::reset_parameters() {
  const detail::TrainingMode mode(counters);
  const std::optional<at::Generator> generator = detail::generator_for(options.init_seed());
  for (const auto& layer : layers) {
    detail::draw_weights(*layer, 1 / std::sqrt(static_cast<double>(layer->weight[0].numel())),
                         generator);
  }
  for (const at::Tensor& tensor : buffers()) tensor.zero_();
}

void BackpropNetworkImpl::pretty_print(std::ostream& stream) const {
  stream << "perceptron::BackpropNetwork(lr=" << options.lr()
         << ", batch_size=" << options.batch_size() << ")";
}

}  // namespace perceptron
