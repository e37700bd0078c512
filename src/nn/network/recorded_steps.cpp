#include "nn/network/recorded_steps.h"

#include <ATen/ATen.h>

#include <algorithm>

#include "core/rows_view.h"
#include "nn/binary/binary_layer.h"
#include "nn/network/step.h"
#include "perceptron/conv_perceptron.h"

namespace perceptron::detail {

C10_DEFINE_REGISTRY(GraphRegistry, Graph)

namespace {

template <class Signature>
bool is_one_of(const std::function<Signature>& function, std::initializer_list<Signature*> known) {
  const auto* const plain = function.template target<Signature*>();
  return plain != nullptr && std::ranges::find(known, *plain) != known.end();
}

/// A user's rule, error or layer may do something else at each step, which a graph would not see.
bool is_built_in(const MultilayerPerceptronImpl& network) {
  const auto is_known = [](const std::shared_ptr<SignLayer>& pointer) {
    const SignLayer& layer = *pointer;
    return typeid(layer) == typeid(PerceptronImpl) || typeid(layer) == typeid(ConvPerceptronImpl) ||
           typeid(layer) == typeid(BinaryLayer);
  };
  return std::ranges::all_of(network.layers, is_known) &&
         is_one_of(network.options.rule(),
                   {rules::frozen, rules::backward, rules::feedback_alignment, rules::sign_symmetry,
                    rules::direct, rules::local}) &&
         is_one_of(
             network.options.output_error(),
             {output_errors::squared_hinge, output_errors::hinge, output_errors::cross_entropy});
}

/// Noise is drawn on the CPU, so that a seed gives the same on every device.
bool has_noise(const MultilayerPerceptronImpl& network) {
  return std::ranges::any_of(network.hidden, [&](const auto& layer) {
    return noise_for(network.options, layer.random_matrix.size(1)) > 0;
  });
}

}  // namespace

RecordedSteps::RecordedSteps(MultilayerPerceptronImpl& network)
    : network_(network),
      device_type_(c10::DeviceTypeName(network.layers[0]->weight.device().type())),
      recordable_(GraphRegistry()->Has(device_type_) && is_built_in(network) &&
                  !has_noise(network)) {}

bool RecordedSteps::can_take(const Minibatch& batch) const {
  return recordable_ && !batch.first && !batch.last && !is_sparse(batch.rows);
}

Output RecordedSteps::take(const Minibatch& batch) {
  Recording& kept = recordings_[{batch.rows.size(0), is_renormalized(batch)}];
  if (kept.graph != nullptr) {
    kept.batch.rows.copy_(batch.rows);
    kept.batch.targets.copy_(batch.targets);
    if (batch.weights.defined()) kept.batch.weights.copy_(batch.weights);
    kept.batch.replayed_schedule.fill_(batch.schedule);
    kept.graph->replay();
    return kept.output;
  }
  kept.batch = batch;
  for (at::Tensor* const input : {&kept.batch.rows, &kept.batch.targets, &kept.batch.weights}) {
    if (input->defined()) *input = input->clone();
  }
  kept.batch.replayed_schedule = batch.targets.new_full({}, batch.schedule);
  kept.output = {at::empty_like(batch.targets), at::empty_like(batch.targets)};
  kept.graph = GraphRegistry()->Create(device_type_);
  kept.graph->record(batch.rows.device(), [&] {
    const Step step(network_, kept.batch, /*number=*/0);
    step.move_layers();
    kept.output.scores.copy_(step.output().scores);
    kept.output.error.copy_(step.output().error);
  });
  return kept.output;
}

}  // namespace perceptron::detail
