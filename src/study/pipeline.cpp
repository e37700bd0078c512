#include "perceptron/pipeline.h"

#include <torch/nn/module.h>

#include "core/modes.h"
#include "nn/state.h"
#include "perceptron/perceptron_layer.h"
#include "perceptron/split.h"
#include "study/training.h"
#include "study/tuning.h"

namespace perceptron {
namespace {

/// Fits the pipeline's spec on the rows as its encoder gives them.
Trained fit_pipeline(Pipeline pipeline, Dataset data, const TrainOptions& options,
                     const Pipeline* start, bool choose_model = false) {
  study::check_device({&pipeline.spec, 1}, options.device);
  const Metric metric = study::metric_for({&pipeline.spec, 1}, options, data);
  study::Examples rows{.y = data.y, .outputs = data.schema.outputs(), .groups = data.groups};
  if (!rows.groups.defined() && study::fits_of(pipeline.spec) > 1)
    rows.groups = find_copies(data.x).groups;
  rows.x = pipeline.encoder.transform(std::move(data));

  const study::Job job{options.seed,   metric, options.progress, {}, options.interrupt,
                       options.device, start};
  ModelResult result = study::fit_model(pipeline.spec, rows, job);
  if (choose_model && result.history.converged()) {
    // Both make the same updates, so the plain one is the other's running weights.
    ModelSpec plain = find_model("perceptron");
    plain.chosen = result.spec.chosen;
    const auto averaged = std::dynamic_pointer_cast<PerceptronImpl>(result.model);
    result.spec = plain;
    result.model =
        study::make_model(plain, rows.x.size(1), rows.outputs, rows.x.scalar_type(), job.seed);
    detail::load_state(detail::state_of(detail::module_of(*result.model)),
                       {{"weight", averaged->running_weight},
                        {"bias", averaged->running_bias},
                        {"counters", averaged->counters}});
    if (study::tunes_threshold(plain))
      result.decision.threshold = study::tuned_threshold(result, rows, job);
  }
  pipeline.spec = result.spec;
  pipeline.model = result.model;
  pipeline.decision = result.decision;
  const at::Tensor scores = study::measure_on_training_rows(result, rows);
  const at::Tensor predicted = result.decision.classes(scores);
  Evaluation evaluation = study::is_dominated(rows.y) || options.metric
                              ? evaluate(result.decision, scores, rows.y, pipeline.classes())
                              : evaluate(predicted, rows.y, pipeline.classes());
  return {std::move(pipeline), std::move(result), rows.y.numel(), std::move(evaluation),
          choose_model};
}

Trained train_anew(Dataset data, const ModelSpec& model, const TrainOptions& options,
                   bool choose_model) {
  const detail::DefaultModes modes;
  const ModelSpec spec = study::configured({model}, options, data.schema)[0];
  TORCH_CHECK_VALUE(data.y.defined(), "train: the dataset has no labels.");
  Encoder encoder = Encoder::fit(data, options.scaling);
  encoder.dtype = study::input_dtype(spec, encoder);
  return fit_pipeline({std::move(encoder), spec, options.seed}, std::move(data), options, nullptr,
                      choose_model);
}

}  // namespace

Dataset Pipeline::read(const std::filesystem::path& path, Labelled labelled,
                       const ReadOptions& read_options) const {
  return read_dataset(path, encoder.schema, labelled, read_options);
}

at::Tensor Pipeline::scores(Dataset data) const {
  return model->checked_scores(encoder.transform(std::move(data)));
}

at::Tensor Pipeline::predict(Dataset data) const {
  return decision.classes(scores(std::move(data)));
}

Evaluation Pipeline::evaluate(Dataset data) const {
  TORCH_CHECK_VALUE(data.y.defined(), "evaluate: the dataset has no labels.");
  const at::Tensor actual = data.y;
  return perceptron::evaluate(decision, scores(std::move(data)), actual, classes());
}

std::shared_ptr<torch::nn::Module> Pipeline::module() const {
  return std::dynamic_pointer_cast<torch::nn::Module>(model);
}

Trained train(Dataset data, const ModelChoice& model, const TrainOptions& options) {
  return train_anew(std::move(data), model, options, /*choose_model=*/false);
}

Trained train(Dataset data, const TrainOptions& options) {
  return train_anew(std::move(data), find_model("averaged"), options, /*choose_model=*/true);
}

Trained train_further(const Pipeline& pipeline, Dataset data, const TrainOptions& options) {
  const detail::DefaultModes modes;
  TORCH_CHECK_VALUE(data.y.defined() && data.schema.classes == pipeline.classes(),
                    "train_further: read the rows with the pipeline, and with their labels.");
  if (pipeline.spec.training == Training::kExact) {
    throw Error(pipeline.spec.name +
                " is solved exactly from all of its rows, so it would forget the old ones. Train "
                "it again on the old and new rows together, or use a model that trains by epochs.");
  }
  if (options.scaling) throw Error("a saved model keeps its `scale`.");
  ModelSpec spec = pipeline.spec;
  spec.chosen.clear();
  spec = study::configured({spec}, options, {})[0];
  for (const Option& option : spec.table()) {
    const auto given = spec.chosen.find(option.name);
    if (option.fixed && given != spec.chosen.end() &&
        given->second != pipeline.spec.settings()[option.name]) {
      throw Error("a saved model keeps its `" + option.name + "`. Train a new one to change that.");
    }
  }
  // The usual hundreds of epochs over a few new rows would make it forget the old ones.
  constexpr int kFurtherEpochs = 5;
  spec.chosen.try_emplace("epochs", std::to_string(kFurtherEpochs));
  spec.chosen.insert(pipeline.spec.chosen.begin(), pipeline.spec.chosen.end());

  return fit_pipeline({pipeline.encoder, spec, pipeline.seed}, std::move(data), options, &pipeline);
}

}  // namespace perceptron
