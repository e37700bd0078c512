#include "perceptron/backprop.h"

#include <ATen/ATen.h>
#include <c10/util/ScopeExit.h>
#include <torch/csrc/autograd/autograd.h>

#include "core/modes.h"
#include "core/rows_view.h"
#include "nn/layers/stack.h"
#include "nn/layers/surrogate.h"
#include "nn/network/pass.h"

namespace perceptron {
namespace {

/// The same values as a new leaf of an autograd graph, whatever mode they were made in.
at::Tensor as_leaf(const at::Tensor& tensor) {
  return (tensor.is_inference() ? tensor.clone() : tensor.detach()).requires_grad_();
}

/// The activation, with the same slope for a sign as the rules give it.
at::Tensor differentiable(Activation activation, const at::Tensor& scores, double window) {
  at::Tensor outputs = detail::activate(activation, scores);
  if (activation != Activation::kSign) return outputs;
  const at::Tensor values = scores.detach();
  return outputs + (scores - values) * detail::times_triangle(at::ones_like(values),
                                                              detail::over_row_rms(values, window));
}

}  // namespace

void BackpropNetworkImpl::run(detail::Pass& pass) const {
  pass.run_autograd();
}

void detail::Pass::run_autograd() {
  const SignLayers& layers = network_.layers;
  // For sparse rows, autograd would make a gradient as large as all the first layer's weights. So
  // there it stops at that layer's scores.
  const size_t first = is_sparse(batch_.rows) ? 1 : 0;
  if (first == 1) traces_[0] = layers[0]->trace(batch_.rows);

  std::optional<DefaultModes> modes(std::in_place);
  std::vector<at::Tensor> leaves;
  at::Tensor values =
      first == 1 ? leaves.emplace_back(as_leaf(traces_[0].scores)) : as_leaf(batch_.rows).detach();
  for (size_t l = first; l < layers.size(); ++l) {
    WeightAndBias& own = *layers[l];
    const WeightAndBias kept = own;
    const auto put_back = c10::make_scope_exit([&] { own = kept; });
    leaves.insert(leaves.end(), {own.weight = as_leaf(own.weight), own.bias = as_leaf(own.bias)});
    if (l > 0) {
      values =
          differentiable(network_.options.activation(),
                         with_noise(l - 1, to_next_order(layers, l - 1, values)), batch_.window());
    }
    values = layers[l]->row_scores(values);
  }
  scores = values.detach();
  error = batch_.error_for(scores);
  const std::vector<at::Tensor> gradients = torch::autograd::grad({values}, leaves, {error});
  modes.reset();

  if (first == 1) set_direction(0, gradients[0]);
  for (size_t l = first; l < layers.size(); ++l)
    directions[l] = {gradients[2 * l - first], gradients[2 * l - first + 1]};
}

}  // namespace perceptron
