#include <ATen/ATen.h>
#include <ATen/CPUGeneratorImpl.h>

#include "core/batch.h"
#include "core/checks.h"
#include "core/matrix.h"
#include "core/modes.h"
#include "nn/layers/images.h"
#include "nn/layers/stack.h"
#include "nn/network/trainer.h"
#include "nn/optimizer.h"
#include "nn/registration.h"
#include "nn/state.h"

namespace perceptron {
namespace {

void check_options(const MultilayerPerceptronOptions& options) {
  detail::check_positive(detail::rate_of(options), "lr", "A network");
  detail::check_positive(options.hidden_gain(), "hidden_gain", "A network");
  detail::check_positive(static_cast<double>(options.batch_size()), "batch_size", "A network");
  TORCH_CHECK_VALUE(options.weight_decay().value_or(0) >= 0 && options.noise() >= 0,
                    "A network's `weight_decay` and `noise` must not be negative.");
  TORCH_CHECK_VALUE(options.rule(), "A network's rule is an empty function.");
  detail::check_image_options(options);
}

void draw_layers(const Network& network, bool keep_given) {
  const detail::TrainingMode mode(network.counters);
  const std::optional<uint64_t> given = network.options.init_seed();
  const uint64_t seed = given ? *given : at::randint(INT64_MAX, {}, at::kLong).item<int64_t>();
  network.seed.fill_(static_cast<int64_t>(seed));
  for (size_t l = 0; l < network.layers.size(); ++l) {
    if (!keep_given || !network.layers[l]->weight.any().item<bool>())
      detail::draw_start(network, l, seed);
  }
  const at::Generator generator = at::detail::createCPUGenerator(seed);
  for (const auto& [matrix, rule_state] : network.hidden) {
    matrix.copy_(at::randn(matrix.sizes(), generator) /
                 std::sqrt(static_cast<double>(matrix.size(1))));
  }
}

/// Throws if the pass gave a layer NaN or infinity. Returns the rows that it misclassified.
int64_t checked_mistakes(const detail::Pass& pass, const at::Tensor& targets) {
  for (size_t l = pass.directions.size(); l-- > 0;) {
    const at::Tensor& direction = pass.directions[l].weight;
    TORCH_CHECK_VALUE(!direction.defined() || std::isfinite(direction.sum().item<double>()),
                      "In this step, the error of layer ", l, " is NaN or infinite.");
  }
  return detail::misclassified(pass.scores, targets).sum().item<int64_t>();
}

}  // namespace

int64_t Network::step(const at::Tensor& x, const at::Tensor& y, double schedule) {
  const detail::TrainingMode mode(counters);
  TORCH_CHECK_VALUE(schedule >= 0 && std::isfinite(schedule),
                    "step: schedule must be finite and not negative.");
  detail::NetworkTrainer trainer(*this, x, y, {}, "step");
  trainer.all.schedule = schedule;
  int64_t mistakes = 0;
  const auto take_step = [&] {
    trainer.measure_input();
    trainer.run_centered([&] {
      const std::unique_ptr<detail::Pass> pass = trainer.pass(trainer.all);
      mistakes = checked_mistakes(*pass, trainer.all.targets);
      trainer.move_layers(*pass, schedule);
    });
  };
  // Only the first step changes a weight before the errors are checked.
  steps.item<int64_t>() > 0 ? take_step()
                            : detail::all_or_nothing(detail::module_of(*this), take_step);
  counters[detail::kSteps].add_(trainer.all.rows.size(0));
  return mistakes;
}

int64_t Network::backward(const at::Tensor& x, const at::Tensor& y) {
  const detail::TrainingMode mode(counters);
  detail::NetworkTrainer trainer(*this, x, y, {}, "backward");
  const std::unique_ptr<detail::Pass> pass = trainer.pass(trainer.all);
  const int64_t mistakes = checked_mistakes(*pass, trainer.all.targets);
  const double factor = -1 / static_cast<double>(trainer.all.rows.size(0));
  const auto gradient_of = [](const at::Tensor& tensor) {
    if (!tensor.grad().defined()) tensor.mutable_grad() = at::zeros_like(tensor);
    return tensor.grad();
  };
  for (size_t l = 0; l < layers.size(); ++l) {
    const auto& [weight, bias, columns] = pass->directions[l];
    if (!weight.defined()) continue;
    const at::Tensor gradient = gradient_of(layers[l]->weight);
    columns.defined() ? gradient.index_add_(1, columns, weight, factor)
                      : gradient.add_(weight, factor);
    gradient_of(layers[l]->bias).add_(bias, factor);
  }
  steps.add_(1);
  return mistakes;
}

void Network::run(detail::Pass& pass) const {
  pass.run_rule();
}

at::Tensor Network::decision_function(const at::Tensor& x) const {
  const at::Tensor input = detail::images_as_rows(x, options);
  const at::Tensor rows =
      detail::as_rows(input, input_mean.new_empty({0, options.in_features()}), "decision_function");
  const auto of_block = [&](const at::Tensor& block) {
    return detail::through_layers(layers, encode(block), options.activation());
  };
  return detail::with_batch_shape(detail::in_blocks(rows, detail::tile_rows(rows), of_block),
                                  input);
}

void Network::build(torch::nn::Module& module) {
  check_options(options);
  if (!layers.empty()) options.layers(detail::copies_of(options.layers()));  // This is a clone.
  layers = options.layers();
  if (layers.empty())
    std::ranges::transform(detail::layer_shapes(options), std::back_inserter(layers),
                           detail::make_layer);

  const detail::NoAutocast no_autocast;
  const at::TensorOptions like = layers[0]->weight.options();
  const auto buffer = [&](const std::string& name, at::IntArrayRef shape) {
    return module.register_buffer(name, at::zeros(shape, like));
  };
  at::Tensor values = encode(at::zeros({1, options.in_features()}, like));
  input_mean = buffer("input_mean", {values.size(1)});
  input_variance = buffer("input_variance", {1});
  hidden.clear();
  moments.clear();
  for (size_t l = 0; l < layers.size(); ++l) {
    module.register_module(c10::str("layer", l), detail::module_of(layers[l]));
    values = layers[l]->row_scores(values);
    for (const char* tensor : {"weight", "bias"}) {
      const std::string name = c10::str(detail::kTrainingOnly, tensor, l);
      moments.push_back(
          {buffer(name + "_first_moment", {0}), buffer(name + "_second_moment", {0})});
    }
    if (l + 1 == layers.size()) break;
    hidden.push_back(
        {buffer(c10::str("random_matrix", l), {options.out_features(), values.size(1)}),
         buffer(c10::str("rule_state", l), {0})});
  }
  TORCH_CHECK_VALUE(values.size(1) == options.out_features(), "The network's last layer has ",
                    values.size(1), " scores, but out_features is ", options.out_features(), ".");
  counters = module.register_buffer("counters", at::zeros({2}, like.dtype(at::kLong)));
  for (const auto& [name, count] :
       {std::pair("steps", &steps), {"moment_steps", &moment_steps}, {"seed", &seed}})
    *count = module.register_buffer(name, at::zeros({1}, like.dtype(at::kLong)));
  draw_layers(*this, /*keep_given=*/true);
}

void Network::reset_parameters() {
  const detail::TrainingMode mode(counters);
  for (const at::Tensor& tensor : {input_mean, input_variance, counters, steps, moment_steps})
    tensor.zero_();
  for (const Hidden& layer : hidden) detail::assign(layer.rule_state, at::empty({0}));
  for (const auto& [first, second] : moments) {
    for (const at::Tensor& moment : {first, second}) detail::assign(moment, at::empty({0}));
  }
  draw_layers(*this, /*keep_given=*/false);
}

void Network::print_options(std::ostream& stream) const {
  stream << "(activation=" << name_of(options.activation())
         << ", optimizer=" << name_of(options.optimizer()) << ", lr=" << detail::rate_of(options)
         << ", batch_size=" << options.batch_size() << ")";
}

}  // namespace perceptron
