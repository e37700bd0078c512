#include "perceptron/multilayer.h"

#include <ATen/CPUGeneratorImpl.h>

#include <cmath>

#include "core/batch.h"
#include "core/checks.h"
#include "core/labels.h"
#include "core/matrix.h"
#include "core/modes.h"
#include "core/products.h"
#include "nn/registration.h"
#include "perceptron/epochs.h"
#include "perceptron/sign.h"
#include "support/random.h"

namespace perceptron {
namespace {

/// Each layer's rate, in steps that move a typical row's score by about 1.
std::vector<double> first_rates(const MultilayerPerceptronOptions& options, double step) {
  std::vector<double> rates;
  for (const int64_t width : options.hidden()) {
    // Where units are few or layers many, long steps push them all out of the range that learns.
    const double room =
        std::min(1.0, static_cast<double>(width) / 128) / std::pow(options.hidden().size(), 2);
    rates.push_back(options.lr() * options.hidden_gain() * room * step);
    step = 1 / static_cast<double>(width + 1);
  }
  rates.push_back(options.lr() * step);
  return rates;
}

}  // namespace

at::Tensor rules::frozen(const Feedback& /*feedback*/) {
  return {};
}

at::Tensor rules::backward(const Feedback& feedback) {
  return feedback.next_error.mm(feedback.next_weight).mul_(feedback.scores.abs().lt_(1));
}

at::Tensor rules::direct(const Feedback& feedback) {
  return feedback.output_error.mm(feedback.random_matrix).mul_(feedback.scores.abs().lt_(1));
}

at::Tensor MultilayerPerceptronImpl::step(const at::Tensor& rows, const at::Tensor& targets) {
  std::vector<at::Tensor> inputs{rows};
  std::vector<at::Tensor> scores;
  for (const Perceptron& layer : layers) {
    if (!scores.empty()) inputs.push_back(perceptron::sign(scores.back()));
    scores.push_back(layer->decision_function(inputs.back()));
  }

  at::Tensor output_error = targets * (targets.sign() * scores.back()).lt_(1);
  at::Tensor error = output_error;
  for (int64_t l = std::ssize(layers) - 1; l >= 0 && error.defined(); --l) {
    at::Tensor below;
    if (l > 0) {
      below = options.rule()(
          {l - 1, scores[l - 1], error, layers[l]->weight, output_error, random_matrices[l - 1]});
    }
    layers[l]->apply_error(inputs[l], std::exchange(error, below));
  }
  return output_error;
}

History MultilayerPerceptronImpl::run_epochs(const at::Tensor& rows, const at::Tensor& targets,
                                             const FitOptions& fit) {
  const int64_t count = rows.size(0);
  EpochLoop loop(fit, count, counters);
  const double input_step =
      1 / (detail::mean_squared_length(rows, "MultilayerPerceptron::fit") + 1);
  const std::vector<double> rates = first_rates(options, input_step);
  return loop.run(*this, Stop::kScheduleEnd, [&]() -> EpochLoop::Result {
    if (loop.steps() == 0) {
      const double scale = std::sqrt(input_step * static_cast<double>(options.in_features() + 1));
      for (const at::Tensor& tensor : layers[0]->parameters()) tensor.mul_(scale);
    }
    const at::Tensor order = loop.order();
    at::Tensor mistakes = counters.new_zeros({});
    for (int64_t first = 0; first < count; first += options.batch_size()) {
      const at::Tensor batch = order.slice(0, first, first + options.batch_size());
      const double done = loop.fraction_done() + loop.fraction_of(first);
      // A short last batch takes a short step, so that its rows count no more than the others.
      const double share = static_cast<double>(batch.numel()) /
                           static_cast<double>(std::min(count, options.batch_size()));
      for (size_t l = 0; l < layers.size(); ++l)
        layers[l]->options.lr(rates[l] * share * (1 - done));
      const at::Tensor inputs = detail::select_rows(rows, batch);
      mistakes += step(detail::is_very_sparse(rows) ? inputs : inputs.to_dense(),
                       detail::select_rows(targets, batch))
                      .count_nonzero();
    }
    const auto total = mistakes.item<int64_t>();
    return {total, /*converged=*/total == 0};
  });
}

History MultilayerPerceptronImpl::fit(const at::Tensor& x, const at::Tensor& y,
                                      const FitOptions& fit) {
  constexpr std::string_view kWho = "MultilayerPerceptron::fit";
  const detail::TrainingMode mode(counters);
  const at::Tensor& like = layers[0]->weight;
  const detail::Batch batch(x, y, like, options.out_features(), kWho);
  detail::check_finite(batch.rows, batch.rows, kWho);  // Names the row in `x`, not in its batch.
  at::Tensor targets = batch.signs.to(like.scalar_type());
  const at::Tensor weights =
      detail::to_row_weights(fit.row_weights(), batch.size(), like.scalar_type(), kWho);
  if (weights.defined()) targets *= weights.unsqueeze(1);

  return run_epochs(batch.rows, targets.to(like.device()), fit);
}

at::Tensor MultilayerPerceptronImpl::decision_function(const at::Tensor& x) const {
  const at::Tensor rows = detail::as_rows(x, layers[0]->weight, "MultilayerPerceptron");
  const auto through_layers = [&](const at::Tensor& block) {
    at::Tensor scores = layers[0]->decision_function(block);
    for (size_t l = 1; l < layers.size(); ++l)
      scores = layers[l]->decision_function(perceptron::sign(scores));
    return scores;
  };
  return detail::with_batch_shape(detail::in_blocks(rows, detail::tile_rows(rows), through_layers),
                                  x);
}

MultilayerPerceptronImpl::MultilayerPerceptronImpl(MultilayerPerceptronOptions options_)
    : options(std::move(options_)) {
  MultilayerPerceptronImpl::reset();
}

void MultilayerPerceptronImpl::reset() {
  detail::check_positive(options.lr() * options.hidden_gain(), "lr times hidden_gain",
                         "MultilayerPerceptron");
  detail::check_positive(static_cast<double>(options.batch_size()), "batch_size",
                         "MultilayerPerceptron");
  TORCH_CHECK_VALUE(options.rule(), "MultilayerPerceptron: the rule is an empty function.");
  layers.clear();
  random_matrices.clear();
  int64_t inputs = options.in_features();
  const auto add_layer = [&](int64_t width, Init init) {
    auto layer = PerceptronOptions(std::exchange(inputs, width), width).init(init);
    if (options.init_seed()) layer.init_seed(Random(*options.init_seed(), layers.size())());
    layers.emplace_back(register_module(c10::str("layer", layers.size()), Perceptron(layer)));
  };
  for (const int64_t width : options.hidden()) {
    const std::string name = c10::str("random_matrix", layers.size());
    add_layer(width, Init::kTruncatedNormal);
    random_matrices.push_back(register_buffer(name, at::zeros({options.out_features(), width})));
  }
  add_layer(options.out_features(), Init::kZeros);
  counters = detail::register_counters(*this);
  reset_parameters();
}

void MultilayerPerceptronImpl::reset_parameters() {
  const detail::TrainingMode mode(counters);
  for (Perceptron& layer : layers) {
    layer->reset_parameters();
    const double scale = 2 / std::sqrt(static_cast<double>(layer->options.in_features() + 1));
    for (const at::Tensor& tensor : layer->parameters()) tensor.mul_(scale);
  }
  std::optional<at::Generator> generator;
  if (options.init_seed()) generator = at::detail::createCPUGenerator(*options.init_seed());
  for (const at::Tensor& matrix : random_matrices) {
    matrix.copy_(at::randn(matrix.sizes(), generator) /
                 std::sqrt(static_cast<double>(matrix.size(1))));
  }
  counters.zero_();
}

void MultilayerPerceptronImpl::pretty_print(std::ostream& stream) const {
  stream << "perceptron::MultilayerPerceptron(lr=" << options.lr()
         << ", batch_size=" << options.batch_size() << ")";
}

}  // namespace perceptron
