#include "perceptron/pipeline.h"

#include <torch/nn/module.h>

#include "core/modes.h"
#include "nn/state.h"
#include "study/training.h"

namespace perceptron {

Dataset Pipeline::read(const std::filesystem::path& path, Labelled labelled,
                       const ReadOptions& read_options) const {
  return read_dataset(path, encoder.schema, labelled, read_options);
}

at::Tensor Pipeline::scores(Dataset data) const {
  return model->checked_scores(encoder.transform(std::move(data)));
}

at::Tensor Pipeline::predict(Dataset data) const {
  return classes_from_scores(scores(std::move(data)));
}

std::shared_ptr<torch::nn::Module> Pipeline::module() const {
  return std::dynamic_pointer_cast<torch::nn::Module>(model);
}

Trained train(Dataset data, const ModelChoice& model, const TrainOptions& options) {
  const detail::DefaultModes modes;
  const ModelSpec spec = study::configured({model}, options, data.schema)[0];
  TORCH_CHECK_VALUE(data.y.defined(), "train: the dataset has no labels.");
  Encoder encoder = Encoder::fit(data, options.scaling);
  encoder.dtype = study::input_dtype(spec, encoder);
  study::Examples rows{.y = data.y, .outputs = data.schema.outputs()};
  rows.x = encoder.transform(std::move(data));

  ModelResult result = study::fit_model(spec, rows, options.seed, options.progress);
  study::measure_on_training_rows(result, rows);
  return {{std::move(encoder), result.spec, options.seed, result.model}, result, rows.y.numel()};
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
  spec.chosen.insert(pipeline.spec.chosen.begin(), pipeline.spec.chosen.end());

  const Encoder& encoder = pipeline.encoder;
  study::Examples rows{.y = data.y, .outputs = encoder.schema.outputs()};
  rows.x = encoder.transform(std::move(data));
  const study::Stopwatch watch;
  ModelResult result{.spec = spec,
                     .model = study::make_model(spec, encoder.features(), rows.outputs,
                                                encoder.dtype, pipeline.seed)};
  detail::load_state(detail::state_of(detail::module_of(*result.model)),
                     detail::state_of(*pipeline.module()));
  result.history = result.model->fit(
      rows.x, rows.y, study::fit_options(spec, rows.y, options.seed).progress(options.progress));
  result.fit_seconds = watch.seconds();
  result.C = spec.settings().get_if_set<double>("C");
  study::measure_on_training_rows(result, rows);
  return {{encoder, spec, pipeline.seed, result.model}, result, rows.y.numel()};
}

}  // namespace perceptron
