#pragma once

#include "perceptron/comparison.h"

namespace perceptron::study {

/// For the separability and the maximum margin, which every comparison looks into. A sparse
/// multiply-add takes about ten times as long as a dense one.
inline SolverOptions bounded_effort(const at::Tensor& x) {
  SolverOptions options;
  if (x.layout() != at::kStrided) options.work_limit() /= 10;
  return options;
}

struct TrainAndTest {
  Dataset train;
  Dataset test;
};

/// Every model on one pair of training and test rows.
struct Trial {
  FirstSplit split;
  std::vector<std::optional<ModelResult>> results;  // empty where the model does not exist
  std::vector<at::Tensor> right;                    // bool [test rows]
  double commonest_accuracy = 0;
};

/// Only a `detailed` trial measures the training accuracy and the objective.
Trial run_trial(TrainAndTest rows, std::span<const ModelSpec> models, const TrainOptions& options,
                bool detailed);

}  // namespace perceptron::study
