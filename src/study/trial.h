#pragma once

#include "perceptron/comparison.h"
#include "study/training.h"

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
  at::Tensor test_rows;  // their indices among all rows, where repeats share rows
};

/// One model, or the baseline, on one repeat's test rows.
struct Scored {
  std::map<Metric, double> values;
  std::vector<double> by_row;  // for the comparison's metric
};

/// Every model on one pair of training and test rows.
struct Trial {
  FirstSplit split;
  std::vector<std::optional<ModelResult>> results;  // empty where the model does not exist
  std::vector<std::optional<Scored>> scored;        // the same, and then the baseline
  double commonest_accuracy = 0;
};

/// Trains the comparison's models, and takes its measures. Only a `detailed` trial measures the
/// training accuracy and the objective.
Trial run_trial(TrainAndTest rows, const Comparison& comparison, const Job& job, bool detailed);

}  // namespace perceptron::study
