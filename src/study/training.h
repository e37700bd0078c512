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

/// Refuses a layer too large to allocate.
void check_weight_count(int64_t features, int64_t units);

/// The catalogue's model, untrained, in the given dtype.
std::shared_ptr<Classifier> make_model(const ModelInfo& info, int64_t features, int64_t outputs,
                                       at::ScalarType dtype, const TrainOptions& options);

/// Tunes if asked, and fits. Sets the result's info, model, history, time and C.
ModelResult fit_model(const ModelInfo& info, const Examples& train, TrainOptions options);

/// Sets the result's training accuracy, margin and objective.
void measure_on_training_rows(ModelResult& result, const Examples& train,
                              const TrainOptions& options);

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace perceptron::study
