// A hidden unit trains on  z = gain · ((W·x − batch mean) / batch deviation + shift).  The layer
// holds b = shift · deviation − mean, by running averages of the two, so sign(W·x + b) is sign(z).
// The shift is not stored but read back from b, which is how a pretrained bias carries over.

#include "nn/network/step.h"

#include <ATen/ATen.h>

#include "nn/network/layers.h"
#include "perceptron/sign.h"
#include "support/random.h"

namespace perceptron::detail {
namespace {

/// The running averages cover about this many rows. More is less noisy, and lags further behind, so
/// they cover more as the rate decays, up to the most or the whole training set.
constexpr double kAveragedRows = 1000;
constexpr double kMostAveragedRows = 10'000;

/// In deviations: several times the noise of a mean over a thousand rows.
constexpr double kClearlyOff = 0.15;

/// A layer this wide has units to spare. Its steps are twice the rate, which keeps it from
/// memorizing noise, and its shifts start anywhere within a deviation of the mean. A narrower one's
/// steps are nearer to the rate and its shifts to the mean, since a unit that drifts off the data
/// is lost.
constexpr double kWideLayer = 128;
/// For the same reason, the shifts of a layer narrower than this take shorter steps.
constexpr double kSlowShiftLayer = 16;

/// A batch's own mean and deviation are noisy. That helps early on, but blurs the final boundary,
/// so in this last part of the schedule the scores follow the running averages instead, within
/// these bounds: batch renormalization (Ioffe, 2017).
constexpr double kRenormalizedPart = 0.3;
constexpr double kMostOffset = 0.4;
constexpr double kMostRatio = 1.4;

/// A layer this narrow gets noise by default. That smooths its signs, which leads it out of many
/// local minima; a wide layer is smooth enough without.
constexpr int64_t kNarrowLayer = 32;
constexpr double kNarrowNoise = 0.5;

/// Nothing standardizes the output scores, and the steps of a unit's weights add up. So the
/// output's step is the rate times kOutputGain / inputs^kOutputPower: long enough for a few inputs
/// to reach the margin, and short enough that a thousand do not overshoot it.
constexpr double kOutputGain = 3;
constexpr double kOutputPower = 0.75;

/// The rules pass errors where |z| < 1. A gain above 1 narrows that window, which sharpens the
/// boundary, but each layer's narrow window adds noise to the errors below. So a network's layers
/// divide this much extra gain among them. A tiny layer, with few units in its window at all, gets
/// none.
constexpr int64_t kTinyLayer = 8;
constexpr double kExtraGain = 3;

/// The layer's units as a fraction of `units`, up to 1.
double width_fraction(const SignLayer& layer, double units) {
  return std::min(1.0, static_cast<double>(layer.bias.numel()) / units);
}

/// Added to a variance. The first layer's input may have any scale; the others' is ±1.
double variance_floor(size_t layer) {
  return layer == 0 ? 1e-24 : 1e-5;
}

uint64_t seed_for(const MultilayerPerceptronOptions& options, int64_t step, size_t layer,
                  bool noise) {
  return Random(Random(options.init_seed().value_or(0), step)(), 2 * layer + (noise ? 1 : 0))();
}

}  // namespace

double output_step_factor(int64_t inputs) {
  return kOutputGain / std::pow(inputs, kOutputPower);
}

double noise_for(const MultilayerPerceptronOptions& options, int64_t width) {
  return options.noise().value_or(width <= kNarrowLayer ? kNarrowNoise : 0);
}

bool is_renormalized(const Minibatch& batch) {
  return batch.schedule < kRenormalizedPart;
}

Step::Step(MultilayerPerceptronImpl& network, const Minibatch& batch, int64_t number)
    : network_(network), batch_(batch), number_(number), states_(network.layers.size()) {
  const size_t top = states_.size() - 1;
  at::Tensor input = batch.rows;
  for (size_t l = 0; l < top; ++l) {
    if (batch.first) start_averages(l, input);
    forward(l, input);
    input = states_[l].standard.signs;
  }
  states_[top].trace = network.layers[top]->trace(input);
  output_.scores = states_[top].trace.scores;
  output_.error = states_[top].error = error_for(output_.scores);

  for (size_t l = top; l-- > 0;) {
    LayerState& state = states_[l];
    const at::Tensor error = network.options.rule()(feedback_for(l, states_[l + 1].error));
    if (!error.defined()) break;
    const at::Tensor& z = state.standard.z;
    TORCH_CHECK_VALUE(error.sizes() == z.sizes(), "MultilayerPerceptron: for layer ", l,
                      ", the error must have shape ", z.sizes(), ", but the rule gave ",
                      error.sizes(), ".");
    state.rule_error = error.to(z.options());
    std::tie(state.error, state.shift_error) = state.standard.send_back(state.rule_error);
  }
}

void Step::start_averages(size_t l, const at::Tensor& input) const {
  const SignLayer& layer = *network_.layers[l];
  const auto& kept = network_.hidden[l];
  const Standardized batch(layer.trace(input).scores, at::zeros_like(layer.bias), 1,
                           variance_floor(l));
  kept.mean.copy_(batch.mean - layer.bias);
  kept.deviation.copy_(batch.inverse_deviation.reciprocal());
  // A layer with no bias yet gets thresholds at even steps.
  const at::Tensor shifts =
      at::linspace(-1, 1, layer.bias.numel() + 2, layer.bias.options()).slice(0, 1, -1);
  layer.bias.copy_(
      at::where(layer.bias.any(), layer.bias,
                width_fraction(layer, kWideLayer) * shifts * kept.deviation - kept.mean));
}

void Step::forward(size_t l, const at::Tensor& input) {
  LayerState& state = states_[l];
  const SignLayer& layer = *network_.layers[l];
  state.trace = layer.trace(input);
  state.shift = (network_.hidden[l].mean + layer.bias).div_(network_.hidden[l].deviation);

  const auto depth = static_cast<double>(network_.hidden.size());
  const double gain = layer.bias.numel() <= kTinyLayer ? 1 : 1 + kExtraGain / depth;
  state.standard = Standardized(state.trace.scores, state.shift, gain, variance_floor(l));

  const MultilayerPerceptronOptions& options = network_.options;
  const at::Tensor& z = state.standard.z;
  const bool renormalized = is_renormalized(batch_);
  if (renormalized) {
    const auto& kept = network_.hidden[l];
    const at::Tensor ratio = (kept.deviation * state.standard.inverse_deviation)
                                 .reciprocal_()
                                 .clamp_(1 / kMostRatio, kMostRatio);
    const at::Tensor offset = (state.standard.mean - layer.bias)
                                  .sub_(kept.mean)
                                  .div_(kept.deviation)
                                  .clamp_(-kMostOffset, kMostOffset);
    at::Tensor by_unit = z.view({-1, layer.bias.numel()});
    at::addcmul_out(by_unit, (offset + state.shift - ratio * state.shift) * gain, by_unit, ratio);
  }
  const double noise = noise_for(options, z.size(1)) * batch_.schedule;
  if (noise > 0)
    z.add_(at::randn(z.sizes(), generator_for(seed_for(options, number_, l, true))).to(z.options()),
           noise);
  if (renormalized || noise > 0) state.standard.signs = perceptron::sign(z);
}

at::Tensor Step::error_for(const at::Tensor& scores) const {
  const at::Tensor error = network_.options.output_error()(scores, batch_.targets);
  TORCH_CHECK_VALUE(error.defined() && error.sizes() == batch_.targets.sizes(),
                    "MultilayerPerceptron: the output error must have shape ",
                    batch_.targets.sizes(), ".");
  return (batch_.weights.defined() ? error * batch_.weights : error)
      .to(scores.options())
      .contiguous();
}

Feedback Step::feedback_for(size_t l, const at::Tensor& next_error) const {
  const SignLayer& next = *network_.layers[l + 1];
  return {.layer = static_cast<int64_t>(l),
          .scores = states_[l].standard.z,
          .next_error = next_error,
          .next_weight = next.weight,
          .output_error = output_.error,
          .random_matrix = network_.hidden[l].random_matrix,
          .input = states_[l].trace.input,
          .weight = network_.layers[l]->weight,
          .targets = batch_.targets,
          .step = number_,
          .seed = seed_for(network_.options, number_, l, false),
          .state = network_.hidden[l].rule_state,
          .next_input_error =
              [&, l](const at::Tensor& error, const at::Tensor& weights) {
                return next.input_error(states_[l + 1].trace, error, weights);
              },
          .error_for = [this](const at::Tensor& scores) { return error_for(scores); }};
}

void Step::check_errors() const {
  for (size_t l = states_.size(); l-- > 0;) {
    if (!states_[l].error.defined()) break;
    TORCH_CHECK_VALUE(std::isfinite(states_[l].error.sum().item<double>()),
                      "MultilayerPerceptron: the error of layer ", l, " is NaN or infinite.");
  }
}

at::Tensor Step::scheduled(double value) const {
  return batch_.replayed_schedule.defined()
             ? batch_.replayed_schedule * value
             : at::scalar_tensor(batch_.schedule * value, batch_.targets.options());
}

void Step::move_layers() const {
  const double rate = network_.options.lr();
  SignLayer& top = *network_.layers.back();
  const at::Tensor top_size =
      scheduled(rate * output_step_factor(top.weight.numel() / top.bias.numel()));
  // As in a hidden layer, the weights learn from centered inputs, and the bias alone moves the mean
  // score. Otherwise the inputs' common mean would take up most of each step.
  const SignLayer::Trace& trace = states_.back().trace;
  const auto by_unit = [&](const at::Tensor& values) {
    return values.view({-1, top.bias.numel()});
  };
  const at::Tensor mean_error = by_unit(output_.error).mean(0);
  top.move_weight(trace, (by_unit(output_.error) - mean_error).view_as(output_.error), top_size);
  const at::Tensor& input = states_.size() > 1 ? states_.rbegin()[1].standard.signs : batch_.rows;
  top.bias.add_(by_unit(trace.scores - top.trace(input).scores).mean(0));
  add_normalized(top.bias, mean_error, scheduled(rate));

  const auto rows = static_cast<double>(batch_.rows.size(0));
  const double least = rows / std::min(static_cast<double>(batch_.total_rows), kMostAveragedRows);
  const at::Tensor newest = scheduled(rows / kAveragedRows).clamp_(std::min(least, 1.0), 1);
  for (size_t l = 0; l < network_.hidden.size(); ++l) {
    const LayerState& state = states_[l];
    const auto& kept = network_.hidden[l];
    SignLayer& layer = *network_.layers[l];
    kept.mean.lerp_(state.standard.mean - layer.bias, newest);
    kept.deviation.lerp_(state.standard.inverse_deviation.reciprocal(), newest);
    if (!state.error.defined()) continue;
    const double size =
        rate * network_.options.hidden_gain() * (1 + width_fraction(layer, kWideLayer));
    layer.move_weight(state.trace, state.error, scheduled(size));
    add_normalized(state.shift, state.shift_error,
                   scheduled(size * std::sqrt(width_fraction(layer, kSlowShiftLayer))));
    layer.bias.copy_(state.shift).mul_(kept.deviation).sub_(kept.mean);
  }
}

std::vector<at::Tensor> Step::recalibrate(at::Tensor rows, bool all) const {
  std::vector<at::Tensor> signs;
  for (size_t l = 0; l < network_.hidden.size(); ++l) {
    const SignLayer& layer = *network_.layers[l];
    const auto& kept = network_.hidden[l];
    const at::Tensor scores = layer.trace(rows).scores;
    if (!states_[l].error.defined()) {
      rows = signs.emplace_back(perceptron::sign(scores));
      continue;
    }
    const Standardized measured(scores, states_[l].shift, 1, variance_floor(l));
    const at::Tensor mean = measured.mean - layer.bias;
    const at::Tensor off =
        (mean - kept.mean).abs_().mul_(measured.inverse_deviation) >= (all ? 0 : kClearlyOff);
    kept.mean.copy_(at::where(off, mean, kept.mean));
    kept.deviation.copy_(at::where(off, measured.inverse_deviation.reciprocal(), kept.deviation));
    const at::Tensor before = layer.bias.clone();
    layer.bias.copy_(states_[l].shift).mul_(kept.deviation).sub_(kept.mean);
    rows = signs.emplace_back(
        perceptron::sign(scores.view({-1, before.numel()}) + (layer.bias - before))
            .view_as(scores));
  }
  return signs;
}

std::map<size_t, at::Tensor> Step::angles() const {
  std::map<size_t, at::Tensor> angles;
  at::Tensor above = output_.error;
  for (size_t l = network_.hidden.size(); l-- > 0;) {
    if (!states_[l].error.defined()) break;
    const at::Tensor exact = rules::backward(feedback_for(l, above));
    const at::Tensor a = exact.flatten().to(at::kDouble);
    const at::Tensor b = states_[l].rule_error.flatten().to(at::kDouble);
    angles[l] = (a.dot(b) / (a.dot(a) * b.dot(b)).sqrt()).clamp(-1, 1).acos().rad2deg();
    above = states_[l].standard.send_back(exact).first;
  }
  return angles;
}

}  // namespace perceptron::detail
