#pragma once

#include "perceptron/comparison.h"

namespace perceptron::study {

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
Trial run_trial(TrainAndTest rows, std::span<const ModelInfo* const> models,
                const TrainOptions& options, bool detailed);

}  // namespace perceptron::study
