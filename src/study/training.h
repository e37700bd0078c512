#pragma once

#include <chrono>

#include "study/one_fit.h"

namespace perceptron::study {

/// Trains one model as its spec asks: it tunes, fits, and sets the threshold and the time.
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
