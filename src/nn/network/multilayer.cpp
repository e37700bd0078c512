#include "perceptron/multilayer.h"

#include <ATen/ATen.h>

#include "core/checks.h"
#include "core/matrix.h"
#include "core/modes.h"
#include "nn/network/layers.h"
#include "nn/network/recorded_steps.h"
#include "nn/network/step.h"
#include "nn/registration.h"
#include "nn/state.h"
#include "perceptron/sign.h"

namespace perceptron {
namespace {

constexpr std::string_view kNetwork = "MultilayerPerceptron";

/// The rows on which the scores are measured after each epoch, and dead and flipping units are
/// counted.
constexpr int64_t kProbeRows = 1024;

/// The standard deviation of the starting weights. Standardized scores do not depend on it, so it
/// only sets how soon steps of `lr` outweigh the start. Later layers keep theirs for longer, which
/// steadies a deep network.
constexpr double kFirstStart = 0.03;
constexpr double kLaterStart = 0.2;

at::Tensor plain_sign(const at::Tensor& scores) {
  return perceptron::sign(scores);
}

/// Each hidden layer's signs.
std::vector<at::Tensor> hidden_signs(const SignLayers& layers, at::Tensor rows) {
  std::vector<at::Tensor> signs;
  for (size_t l = 0; l + 1 < layers.size(); ++l)
    rows = signs.emplace_back(plain_sign(layers[l]->trace(rows).scores));
  return signs;
}

void draw_start(MultilayerPerceptronImpl& network, bool keep_given) {
  const detail::TrainingMode mode(network.counters);
  const std::optional<at::Generator> generator = detail::generator_for(network.options.init_seed());
  for (size_t l = 0; l < network.hidden.size(); ++l) {
    const SignLayer& layer = *network.layers[l];
    if (!keep_given || !layer.weight.any().item<bool>())
      detail::draw_weights(layer, l == 0 ? kFirstStart : kLaterStart, generator);
    const at::Tensor& matrix = network.hidden[l].random_matrix;
    matrix.copy_(at::randn(matrix.sizes(), generator) /
                 std::sqrt(static_cast<double>(matrix.size(1))));
  }
}

}  // namespace

int64_t MultilayerPerceptronImpl::step(const at::Tensor& x, const at::Tensor& y, double schedule) {
  constexpr std::string_view kWho = "MultilayerPerceptron::step";
  const detail::TrainingMode mode(counters);
  detail::Minibatch batch = detail::all_rows(
      x, y, {}, detail::input_like(layers, options.in_features()), options.out_features(), kWho);
  TORCH_CHECK_VALUE(batch.rows.size(0) >= 2, kWho,
                    ": scores are standardized over the batch, so it needs two rows or more.");
  TORCH_CHECK_VALUE(schedule >= 0 && std::isfinite(schedule), kWho,
                    ": schedule must be finite and not negative.");
  const auto number = steps.item<int64_t>();
  batch.schedule = schedule;
  batch.first = number == 0;
  const detail::Step step(*this, batch, number);
  step.check_errors();
  step.move_layers();
  steps.add_(1);
  counters[detail::kSteps].add_(batch.rows.size(0));
  return detail::misclassified(step.output().scores, batch.targets).sum().item<int64_t>();
}

History MultilayerPerceptronImpl::fit(const at::Tensor& x, const at::Tensor& y,
                                      const FitOptions& fit) {
  const detail::TrainingMode mode(counters);
  const detail::Minibatch all =
      detail::all_rows(x, y, fit.row_weights(), detail::input_like(layers, options.in_features()),
                       options.out_features(), "MultilayerPerceptron::fit");
  TORCH_CHECK_VALUE(all.rows.size(0) >= 2,
                    "MultilayerPerceptron::fit: scores are standardized over the batch, so it "
                    "needs two rows or more.");
  auto number = steps.item<int64_t>();
  std::map<size_t, at::Tensor> angles;
  // The last step lives until the next is made. Were all its tensors freed first, the allocator
  // would hand their pages back to the system, only to fault them in again.
  std::unique_ptr<detail::Step> step;
  detail::RecordedSteps recorded(*this);
  const auto take_step = [&](const detail::Minibatch& batch) {
    ++number;
    if (recorded.can_take(batch)) return recorded.take(batch);
    step = std::make_unique<detail::Step>(*this, batch, number - 1);
    if (batch.last) angles = step->angles();
    step->move_layers();
    return step->output();
  };

  const at::Tensor probe =
      detail::select_rows(all.rows, detail::even_sample(all.rows.size(0), kProbeRows));
  std::vector<at::Tensor> signs = hidden_signs(layers, probe);
  const auto end_epoch = [&] {
    detail::Measures measures;
    steps.fill_(number);
    const std::vector<at::Tensor> before =
        std::exchange(signs, step->recalibrate(probe, probe.size(0) == all.rows.size(0)));
    for (size_t l = 0; l < signs.size(); ++l) {
      const auto measure = [&](const char* name) -> at::Tensor& {
        return measures[c10::str("layer", l, ".", name)];
      };
      const at::Tensor by_unit = signs[l].view({-1, layers[l]->bias.numel()});
      measure("dead") = by_unit.amin(0).eq(by_unit.amax(0)).mean(at::kDouble);
      measure("flipping") = signs[l].ne(before[l]).mean(at::kDouble);
      measure("angle") = angles.contains(l) ? angles[l] : by_unit.new_full({}, NAN);
    }
    return measures;
  };
  return detail::train_network(*this, counters, all, fit,
                               {kNetwork, layers, options.batch_size(), take_step, end_epoch});
}

at::Tensor MultilayerPerceptronImpl::decision_function(const at::Tensor& x) const {
  return detail::network_scores(layers, x, options.in_features(), plain_sign, kNetwork);
}

MultilayerPerceptronImpl::MultilayerPerceptronImpl(MultilayerPerceptronOptions options_)
    : options(std::move(options_)) {
  MultilayerPerceptronImpl::reset();
}

void MultilayerPerceptronImpl::reset() {
  detail::check_positive(options.lr(), "lr", kNetwork);
  detail::check_positive(options.hidden_gain(), "hidden_gain", kNetwork);
  TORCH_CHECK_VALUE(
      options.batch_size() >= 2, kNetwork,
      ": batch_size must be at least 2, since scores are standardized over the batch.");
  TORCH_CHECK_VALUE(options.rule() && options.output_error(), kNetwork,
                    ": the rule or the output error is an empty function.");
  if (!layers.empty()) {  // This is a clone, which needs layers of its own.
    for (auto& layer : options.layers())
      layer = std::dynamic_pointer_cast<SignLayer>(detail::module_of(layer)->clone());
  }
  layers = options.layers().empty() ? detail::make_layers(detail::shape_of(options), kNetwork)
                                    : options.layers();
  detail::register_layers(*this, layers);

  const detail::NoAutocast no_autocast;
  const at::TensorOptions like = layers[0]->weight.options();
  at::Tensor scores = at::zeros({1, options.in_features()}, like);
  hidden.clear();
  for (size_t l = 0; l < layers.size(); ++l) {
    scores = layers[l]->row_scores(scores);
    if (l + 1 == layers.size()) break;
    const auto buffer = [&](const char* name, at::IntArrayRef shape) {
      return register_buffer(c10::str(name, l), at::zeros(shape, like));
    };
    hidden.push_back({buffer("random_matrix", {options.out_features(), scores.size(1)}),
                      buffer("rule_state", {0}), buffer("score_mean", layers[l]->bias.sizes()),
                      buffer("score_deviation", layers[l]->bias.sizes())});
  }
  TORCH_CHECK_VALUE(scores.size(1) == options.out_features(), kNetwork, ": the last layer has ",
                    scores.size(1), " scores, but out_features is ", options.out_features(), ".");
  counters = detail::register_counters(*this);
  steps = register_buffer("steps", at::zeros({1}, at::kLong));
  draw_start(*this, /*keep_given=*/true);
}

void MultilayerPerceptronImpl::reset_parameters() {
  const detail::TrainingMode mode(counters);
  for (const at::Tensor& tensor : {layers.back()->weight, layers.back()->bias}) tensor.zero_();
  for (const at::Tensor& tensor : buffers(/*recurse=*/false)) tensor.zero_();
  for (const Hidden& layer : hidden) detail::assign(layer.rule_state, at::empty({0}));
  draw_start(*this, /*keep_given=*/false);
}

void MultilayerPerceptronImpl::pretty_print(std::ostream& stream) const {
  stream << "perceptron::MultilayerPerceptron(lr=" << options.lr()
         << ", batch_size=" << options.batch_size() << ")";
}

}  // namespace perceptron
