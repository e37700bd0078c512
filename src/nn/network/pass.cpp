#include "nn/network/pass.h"

#include <ATen/ATen.h>

#include "core/matrix.h"
#include "core/products.h"
#include "nn/layers/stack.h"
#include "nn/layers/surrogate.h"
#include "support/random.h"

namespace perceptron::detail {
namespace {

bool skips_right_rows(const MultilayerPerceptronOptions& options) {
  const auto* const function = options.rule().target<decltype(&rules::backward)>();
  const std::array passing_errors_back{rules::backward, rules::feedback_alignment,
                                       rules::sign_symmetry, rules::direct, rules::frozen};
  return options.skip_right_rows().value_or(function != nullptr &&
                                            std::ranges::contains(passing_errors_back, *function));
}

}  // namespace

Minibatch Minibatch::select(const at::Tensor& chosen) const {
  Minibatch part = *this;
  for (at::Tensor* tensor : {&part.rows, &part.targets, &part.weights}) {
    if (tensor->defined()) *tensor = select_rows(*tensor, chosen);
  }
  return part;
}

at::Tensor Minibatch::error_for(const at::Tensor& scores) const {
  const at::Tensor error = output_error(scores, targets);
  TORCH_CHECK_VALUE(error.defined() && error.sizes() == targets.sizes(),
                    "A network's output error must have shape ", targets.sizes(), ".");
  return (weights.defined() ? error * weights : error).to(scores.options()).contiguous();
}

Pass::Pass(const Network& network, Minibatch batch)
    : directions(network.layers.size()),
      network_(network),
      batch_(std::move(batch)),
      traces_(directions.size()),
      errors_(directions.size()) {}

void Pass::run_rule() {
  const SignLayers& layers = network_.layers;
  const size_t top = layers.size() - 1;
  at::Tensor input = std::move(batch_.rows);
  for (size_t l = 0; l < top; ++l) {
    traces_[l] = layers[l]->trace(input);
    traces_[l].scores = with_noise(l, to_next_order(layers, l, traces_[l].scores));
    input = activate(network_.options.activation(), traces_[l].scores);
  }
  traces_[top] = layers[top]->trace(input);
  scores = traces_[top].scores;
  errors_[top] = error = batch_.error_for(scores);

  // On a GPU, finding the rows with no error would mean waiting for the device.
  if (error.is_cpu() && skips_right_rows(network_.options)) drop_right_rows();

  set_direction(top, errors_[top]);
  for (size_t l = top; l-- > 0;) {
    at::Tensor term;
    Feedback feedback = feedback_for(l, errors_[l + 1]);
    feedback.add_to_step = [&](const at::Tensor& more) {
      TORCH_CHECK_VALUE(more.sizes() == feedback.weight.sizes(), "For layer ", l,
                        ", a rule's own term must have shape ", feedback.weight.sizes(),
                        ", but has ", more.sizes(), ".");
      term = term.defined() ? term + more : more;
    };
    at::Tensor given = network_.options.rule()(feedback);
    if (!given.defined() && !term.defined()) break;
    if (!given.defined()) given = at::zeros_like(feedback.scores);
    TORCH_CHECK_VALUE(given.sizes() == feedback.scores.sizes(), "For layer ", l,
                      ", the error must have shape ", feedback.scores.sizes(),
                      ", but the rule gave ", given.sizes(), ".");
    errors_[l] = given.to(error.options());
    set_direction(l, to_own_order(layers, l, errors_[l]), term);
  }
}

at::Tensor Pass::with_noise(size_t l, const at::Tensor& own_scores) const {
  const double size = network_.options.noise() * batch_.schedule;
  if (size == 0) return own_scores;
  const at::Tensor noise =
      Feedback{.scores = own_scores, .seed = Random(~batch_.seed, l)()}.randn(own_scores.sizes());
  return own_scores.addcmul(noise, own_scores.detach().square().mean(1, true).sqrt_(), size);
}

void Pass::drop_right_rows() {
  const at::Tensor kept = error.any(1).nonzero().squeeze(1);
  const auto is_by_row = [&](const SignLayer::Trace& trace) {
    return !trace.saved.defined() ||
           (trace.saved.dim() > 1 && trace.saved.size(0) == error.size(0));
  };
  if (kept.numel() == error.size(0) || !std::ranges::all_of(traces_, is_by_row)) return;
  batch_ = batch_.select(kept);
  errors_.back() = error.index_select(0, kept);
  for (SignLayer::Trace& trace : traces_) {
    for (at::Tensor* tensor : {&trace.input, &trace.scores, &trace.saved}) {
      if (tensor->defined()) *tensor = select_rows(*tensor, kept);
    }
  }
}

Feedback Pass::feedback_for(size_t l, const at::Tensor& next_error) const {
  const SignLayers& layers = network_.layers;
  const Activation activation = network_.options.activation();
  return {.layer = static_cast<int64_t>(l),
          .scores = activation == Activation::kSign
                        ? over_row_rms(traces_[l].scores, batch_.window())
                        : traces_[l].scores,
          .next_error = next_error,
          .next_weight = layers[l + 1]->weight,
          .output_error = errors_.back(),
          .random_matrix = network_.hidden[l].random_matrix,
          .input = traces_[l].input,
          .weight = layers[l]->weight,
          .targets = batch_.targets,
          .step = batch_.number,
          .seed = Random(batch_.seed, l)(),
          .state = network_.hidden[l].rule_state,
          .next_input_error =
              [&, l](const at::Tensor& above, const at::Tensor& weights) {
                return layers[l + 1]->input_error(traces_[l + 1],
                                                  to_own_order(layers, l + 1, above), weights);
              },
          .error_for = [this](const at::Tensor& other) { return batch_.error_for(other); },
          .activation = activation};
}

void Pass::set_direction(size_t l, const at::Tensor& own_error, const at::Tensor& term) {
  const SignLayer& layer = *network_.layers[l];
  const at::Tensor& columns = traces_[l].columns;
  at::Tensor weight = layer.weight_step(traces_[l], own_error);
  if (term.defined()) weight = weight + (columns.defined() ? term.index_select(1, columns) : term);
  directions[l] = {weight, own_error.reshape({-1, layer.bias.numel()}).sum(0), columns};
}

std::map<size_t, at::Tensor> Pass::angles() const {
  std::map<size_t, at::Tensor> angles;
  at::Tensor exact = errors_.back();
  for (size_t l = network_.hidden.size(); l-- > 0 && exact.defined();) {
    angles[l] = error.new_full({}, NAN);
    if (!errors_[l].defined()) continue;
    exact = rules::backward(feedback_for(l, exact));
    const at::Tensor a = exact.flatten().to(at::kDouble);
    const at::Tensor b = errors_[l].flatten().to(at::kDouble);
    angles[l] = (a.dot(b) / (a.dot(a) * b.dot(b)).sqrt()).clamp(-1, 1).acos().rad2deg();
  }
  return angles;
}

}  // namespace perceptron::detail
