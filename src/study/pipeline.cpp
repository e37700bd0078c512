#include "perceptron/pipeline.h"

#include <torch/nn/module.h>

#include "study/training.h"

namespace perceptron {

Dataset Pipeline::read(const std::filesystem::path& path, Labelled labelled,
                       const ReadOptions& read_options) const {
  return read_dataset(path, encoder.schema, labelled, read_options);
}

at::Tensor Pipeline::scores(Dataset data) const {
  return model->decision_function(encoder.transform(std::move(data)));
}

at::Tensor Pipeline::predict(Dataset data) const {
  return classes_from_scores(scores(std::move(data)));
}

std::shared_ptr<torch::nn::Module> Pipeline::module() const {
  return std::dynamic_pointer_cast<torch::nn::Module>(model);
}

Trained train(Dataset data, std::string_view model, TrainOptions options) {
  const ModelInfo& info = find_model(model);
  TORCH_CHECK_VALUE(data.y.defined(), "train: the dataset has no labels.");
  Encoder encoder = Encoder::fit(data, options.scaling);
  study::Examples rows{.y = data.y, .outputs = data.schema.outputs()};
  rows.x = encoder.transform(std::move(data));

  ModelResult result = study::fit_model(info, rows, options);
  study::measure_on_training_rows(result, rows, options);
  options.C = result.C.value_or(options.C);
  options.progress = {};
  return {{std::move(encoder), &info, std::move(options), result.model}, result, rows.y.numel()};
}

}  // namespace perceptron
