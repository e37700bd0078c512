#include "nn/network/trainer.h"

#include <ATen/ATen.h>
#include <ATen/CPUGeneratorImpl.h>
#include <c10/util/ScopeExit.h>

#include "core/batch.h"
#include "core/checks.h"
#include "core/labels.h"
#include "core/matrix.h"
#include "core/products.h"
#include "nn/layers/images.h"
#include "nn/optimizer.h"
#include "nn/registration.h"
#include "support/random.h"

namespace perceptron::detail {
namespace {

/// The output scores count as multiplied by this over √inputs. More reaches the margin sooner, and
/// less fits less noise.
constexpr double kOutputGain = 4;

/// The input's mean and variance only shape the steps, so a sample of this many rows is enough.
constexpr int64_t kMeasuredRows = 2048;

/// Normal values for layer l's weight or bias, so that hidden scores start as large as their
/// inputs. The output layer starts nearer to zero, as in μP (Yang and Hu, 2021).
at::Tensor start_of(const Network& network, size_t l, const at::Tensor& like, uint64_t seed) {
  const auto inputs = static_cast<double>(network.layers[l]->weight[0].numel());
  const uint64_t stream = 2 * l + (like.dim() > 1 ? 1 : 0);
  return at::randn(like.sizes(), at::detail::createCPUGenerator(Random(~seed, stream)()))
      .div_(l + 1 < network.layers.size() ? std::sqrt(inputs) : inputs)
      .to(like.options());
}

double input_scale_of(const Network& network) {
  const auto variance = network.input_variance.item<double>();
  return variance > 0 ? 1 / std::sqrt(variance) : 1;
}

}  // namespace

void draw_start(const Network& network, size_t l, uint64_t seed) {
  for (const at::Tensor& tensor : {network.layers[l]->weight, network.layers[l]->bias})
    tensor.copy_(start_of(network, l, tensor, seed));
}

NetworkTrainer::NetworkTrainer(Network& network, const at::Tensor& x, const at::Tensor& y,
                               const at::Tensor& row_weights, std::string_view who)
    : network_(network),
      input_scale_(input_scale_of(network)),
      seed_(network.seed.item<int64_t>()),
      steps_(network.steps.item<int64_t>()),
      moment_steps_(network.moments.back().first.numel() > 0 ? network.moment_steps.item<int64_t>()
                                                             : 0) {
  const MultilayerPerceptronOptions& options = network.options;
  const at::Tensor like = network.input_mean.new_empty({0, options.in_features()});
  const at::Tensor input = images_as_rows(x, options);
  const Batch batch(input, y, like, options.out_features(), who);
  check_finite(batch.rows, batch.rows, who);
  const at::Tensor weights = to_row_weights(row_weights, batch.size(), like.scalar_type(), who);
  all = {batch.rows, batch.signs.to(like.options()),
         weights.defined() ? weights.to(like.device()).unsqueeze(1) : weights,
         options.output_error()};
  if (!all.output_error)
    all.output_error =
        y.dim() == input.dim() ? output_errors::squared_hinge : output_errors::multiclass_hinge;
  if (weights.defined()) unevenness_ = (weights / weights.mean()).square().mean().item<double>();
  sparse_ = is_very_sparse(all.rows) && options.shift() == 0;
  centers_ = !sparse_ && network.layers[0]->is_dense();
}

at::Tensor NetworkTrainer::input_for(const at::Tensor& rows) const {
  const at::Tensor input = network_.encode(sparse_ ? rows : rows.to_dense());
  return center_.defined() ? input - center_ : input;
}

void NetworkTrainer::measure_input() {
  const int64_t count = all.rows.size(0);
  const at::Tensor rows = input_for(select_rows(all.rows, even_sample(count, kMeasuredRows)));
  const at::Tensor mean = centers_ ? rows.mean(0) : at::zeros_like(network_.input_mean);
  const at::Tensor variance = squared_lengths(centers_ ? rows - mean : rows).mean() / rows.size(1);

  // The mean and variance of the old and the new rows together. A binary model file has no figures
  // for the old rows. They then count as lying around zero, since a few new rows may hardly vary.
  const auto old_rows = network_.counters[kSteps].item<double>();
  const bool measured = network_.input_variance.item<double>() > 0 || moment_steps_ > 0;
  const double old_share = old_rows / (old_rows + static_cast<double>(count));
  const double share = measured ? 1 - old_share : 1;
  network_.input_variance.lerp_(variance + old_share * (mean - network_.input_mean).square().mean(),
                                share);
  network_.input_mean.lerp_(mean, share);
  input_scale_ = input_scale_of(network_);

  const SignLayer& first = *network_.layers[0];
  if (steps_ > 0 || !first.bias.equal(start_of(network_, 0, first.bias, seed_))) return;
  first.weight.mul_(input_scale_);
  if (centers_) first.bias.sub_(first.row_scores(mean.unsqueeze(0))[0] - first.bias);
}

void NetworkTrainer::run_centered(const std::function<void()>& steps) {
  const SignLayer& first = *network_.layers[0];
  const at::Tensor own_weight = first.weight.detach();
  // A step on sparse rows reads and writes whole columns, so those are made contiguous.
  const bool by_columns =
      sparse_ && first.is_dense() && all.rows.size(0) > network_.options.batch_size();
  if (by_columns) first.weight.set_data(own_weight.t().contiguous().t());

  const auto raw_bias = [&] {
    return first.bias - (first.trace(center_.unsqueeze(0)).scores[0] - first.bias);
  };
  const at::Tensor own_bias = first.bias.clone();
  at::Tensor raw_before;
  if (centers_) {
    center_ = network_.input_mean;
    first.bias.copy_(first.trace(center_.unsqueeze(0)).scores[0]);
    raw_before = raw_bias();
  }
  const auto put_back = c10::make_scope_exit([&] {
    // By its change, so that rounding leaves a bias that did not move exactly as it was.
    if (centers_) first.bias.copy_(own_bias + (raw_bias() - raw_before));
    if (by_columns) first.weight.set_data(own_weight.copy_(first.weight));
    center_ = at::Tensor();
  });
  steps();
  if (kept_by_decay_ != 1) first.weight.mul_(std::exchange(kept_by_decay_, 1));
  network_.steps.fill_(steps_);
  network_.moment_steps.fill_(moment_steps_);
}

std::unique_ptr<Pass> NetworkTrainer::pass(Minibatch batch) {
  batch.number = steps_++;
  batch.seed = Random(seed_, batch.number)();
  const MultilayerPerceptronOptions& options = network_.options;
  batch.rows =
      input_for(options.shift() > 0 ? shifted(batch.rows, options, batch.seed) : batch.rows);
  auto pass = std::make_unique<Pass>(network_, std::move(batch));
  network_.run(*pass);
  return pass;
}

void NetworkTrainer::move_layers(const Pass& pass, double schedule, int64_t steps_left) {
  const MultilayerPerceptronOptions& options = network_.options;
  ++moment_steps_;
  for (size_t l = 0; l < network_.layers.size(); ++l) {
    const Pass::Direction& direction = pass.directions[l];
    if (!direction.weight.defined()) continue;
    const SignLayer& layer = *network_.layers[l];
    const bool hidden = l < network_.hidden.size();
    OptimizerStep step{options.optimizer(),
                       rate_of(options) * schedule * (hidden ? options.hidden_gain() : 1),
                       /*weight_decay=*/0, pass.error.size(0), moment_steps_};
    step.apply(layer.bias, network_.moments[2 * l + 1], direction.bias);

    step.weight_decay = weight_decay_of(options, steps_ + steps_left, unevenness_);
    if (direction.columns.defined())
      kept_by_decay_ *= 1 - step.rate * std::exchange(step.weight_decay, 0);
    step.scale = l == 0 ? input_scale_ : 1;
    if (!hidden)
      step.scale *= kOutputGain / std::sqrt(static_cast<double>(layer.weight[0].numel()));
    step.apply(layer.weight, network_.moments[2 * l], direction.weight, direction.columns);
  }
}

}  // namespace perceptron::detail
