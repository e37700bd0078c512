#pragma once

#include <chrono>

#include "perceptron/pipeline.h"

namespace perceptron::study {

/// Encoded rows and their class indices.
struct Examples {
  at::Tensor x;
  at::Tensor y;
  int64_t outputs = 1;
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

bool is_tuned(const ModelSpec& spec);

/// Tunes if asked, and fits. Sets the result's spec, model, history, time and C.
ModelResult fit_model(const ModelSpec& spec, const Examples& train, uint64_t seed,
                      const Progress& progress = {}, const std::vector<Callback>& callbacks = {});

/// Sets the result's training accuracy, margin and objective.
void measure_on_training_rows(ModelResult& result, const Examples& train);

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace perceptron::study
