#pragma once

#include "perceptron/pipeline.h"

// What a study's options mean for each of its models.
namespace perceptron::study {

/// The options by name. A name in `settings` comes before the typed field of that name.
Settings all_settings(const TrainOptions& options, const Schema& schema);

/// The models, each with those of the study's settings that it takes and has not chosen itself.
std::vector<ModelSpec> configured(std::vector<ModelSpec> specs, const TrainOptions& options,
                                  const Schema& schema);

bool is_balanced(const ModelSpec& spec);
bool tunes_option(const ModelSpec& spec);
bool tunes_threshold(const ModelSpec& spec);

/// The dtype in which that model takes the encoder's features.
at::ScalarType input_dtype(const ModelSpec& spec, const Encoder& encoder);

/// Throws Error unless the device is there, and one of the models can use it.
void check_device(std::span<const ModelSpec> specs, at::Device device);

/// Whether the rows have a class so common that accuracy says little.
bool is_dominated(const at::Tensor& y);

/// See TrainOptions::metric. Throws Error where a model or an option cannot apply to these classes.
Metric metric_for(std::span<const ModelSpec> specs, const TrainOptions& options,
                  const Dataset& data);

}  // namespace perceptron::study
