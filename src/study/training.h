#pragma once

#include <chrono>

#include "perceptron/pipeline.h"

namespace perceptron::study {

/// Encoded rows and their class indices.
struct Examples {
  at::Tensor x;
  at::Tensor y;
  int64_t outputs = 1;
  at::Tensor groups;  // see Dataset::groups
};

/// What one fit needs beside its model and rows.
struct Job {
  uint64_t seed = 0;
  Metric metric = Metric::kAccuracy;  // what tuning seeks
  Progress progress;
  std::vector<Callback> callbacks;
  Interrupt interrupt;
  at::Device device = at::kCPU;
  const Pipeline* start = nullptr;  // a trained model to go on from
};

/// The models, each with those of the study's settings that it takes and has not chosen itself.
std::vector<ModelSpec> configured(std::vector<ModelSpec> specs, const TrainOptions& options,
                                  const Schema& schema);

/// The dtype in which that model takes the encoder's features.
at::ScalarType input_dtype(const ModelSpec& spec, const Encoder& encoder);

/// Untrained, in the given dtype.
std::shared_ptr<Classifier> make_model(const ModelSpec& spec, int64_t features, int64_t outputs,
                                       at::ScalarType dtype, uint64_t seed);

/// What the spec's settings ask of `fit` on rows with these class indices.
FitOptions fit_options(const ModelSpec& spec, const at::Tensor& y, uint64_t seed);

/// The job's device for a model that can use one, and else the CPU.
inline at::Device device_for(const ModelSpec& spec, const Job& job) {
  return spec.trains_on_device ? job.device : at::kCPU;
}

/// Throws Error unless the device is there, and one of the models can use it.
void check_device(std::span<const ModelSpec> specs, at::Device device);

/// Whether the rows have a class so common that accuracy says little.
bool is_dominated(const at::Tensor& y);

/// See TrainOptions::metric. Throws Error where a model or an option cannot apply to these classes.
Metric metric_for(std::span<const ModelSpec> specs, const TrainOptions& options,
                  const Dataset& data);

/// Fits with the spec's own C and no threshold. Sets the result's spec, model, history, C and
/// offsets.
ModelResult fit_as_given(const ModelSpec& spec, const Examples& train, const Job& job);

/// The same after any tuning, and sets the threshold and the time too.
ModelResult fit_model(const ModelSpec& spec, const Examples& train, const Job& job);

/// Sets the result's training accuracy, margin and objective. Returns the scores.
at::Tensor measure_on_training_rows(ModelResult& result, const Examples& train);

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace perceptron::study
