#include "study/one_fit.h"

#include "core/checks.h"
#include "nn/state.h"
#include "study/decision.h"

namespace perceptron::study {

std::shared_ptr<Classifier> make_model(const ModelSpec& spec, int64_t features, int64_t outputs,
                                       at::ScalarType dtype, uint64_t seed) {
  detail::check_weight_count(features, outputs);
  TORCH_CHECK_VALUE(spec.make, "The spec of '", spec.name, "' has no `make`.");
  std::shared_ptr<Classifier> model = spec.make({features, outputs, seed, spec.settings()});
  TORCH_CHECK_VALUE(model != nullptr, "The `make` of '", spec.name, "' gave no model.");
  detail::convert(detail::module_of(*model), {}, dtype);
  return model;
}

FitOptions fit_options(const ModelSpec& spec, const at::Tensor& y, uint64_t seed) {
  const Settings& chosen = spec.chosen;
  return FitOptions()
      .max_epochs(chosen.get_if_set<int64_t>("epochs"))
      .seed(seed)
      .shuffle(chosen.get_if_set<bool>("shuffle").value_or(true))
      .row_weights(is_balanced(spec) ? balanced_weights(y) : at::Tensor());
}

ModelResult fit_once(const ModelSpec& spec, const Examples& train, const Job& job) {
  ModelResult result{
      .spec = spec,
      .model = make_model(spec, train.x.size(1), train.outputs, train.x.scalar_type(),
                          job.start != nullptr ? job.start->seed : job.seed),
      .C = spec.settings().get_if_set<double>("C"),
      .decision = {.gives_probabilities = spec.gives_probabilities}};
  if (job.start != nullptr) {
    detail::load_state(detail::state_of(detail::module_of(*result.model)),
                       detail::without_training_tensors(detail::state_of(*job.start->module())));
  }
  const at::Device device = device_for(spec, job);
  const auto move_to = [&](at::Device place) {
    if (!device.is_cpu()) detail::convert(detail::module_of(*result.model), place, {});
  };
  move_to(device);
  result.history = result.model->fit(train.x.to(device), train.y,
                                     fit_options(spec, train.y, job.seed)
                                         .progress(job.progress)
                                         .callbacks(job.callbacks)
                                         .interrupt(job.interrupt));
  move_to(at::kCPU);
  if (spec.gives_probabilities && is_balanced(spec))
    result.decision.offsets = calibrating_offsets(result.model->checked_scores(train.x), train.y);
  return result;
}

}  // namespace perceptron::study
