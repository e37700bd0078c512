#include "perceptron/pipeline.h"

#include <torch/nn/module.h>

#include "core/modes.h"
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

}  // namespace perceptron
