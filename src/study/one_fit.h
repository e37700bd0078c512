#pragma once

#include "study/settings.h"
#include "support/random.h"

// One model, fitted once with the values that its spec has.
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

/// The seed for one of several runs. The first run has the user's own, so that `train` repeats it.
/// The others are drawn from that seed, so another seed shares no run with it. They are short
/// enough for a spreadsheet to keep every digit.
inline uint64_t seed_of_run(uint64_t seed, int64_t run) {
  return run == 0 ? seed : Random(~seed, run)() >> 16;
}

/// Untrained, in the given dtype.
std::shared_ptr<Classifier> make_model(const ModelSpec& spec, int64_t features, int64_t outputs,
                                       at::ScalarType dtype, uint64_t seed);

/// What the spec's settings ask of `fit` on rows with these class indices.
FitOptions fit_options(const ModelSpec& spec, const at::Tensor& y, uint64_t seed);

/// The job's device for a model that can use one, and else the CPU.
inline at::Device device_for(const ModelSpec& spec, const Job& job) {
  return spec.trains_on_device ? job.device : at::kCPU;
}

/// It tunes nothing and sets no threshold. It sets the result's spec, model, history, C and
/// offsets.
ModelResult fit_once(const ModelSpec& spec, const Examples& train, const Job& job);

}  // namespace perceptron::study
