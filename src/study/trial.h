#pragma once

#include "study/margins.h"

namespace perceptron::study {

struct TrainAndTest {
  Dataset train;
  Dataset test;
  at::Tensor test_rows;  // their indices among all rows, where repeats share rows
};

/// The same rows as the models take them. Repeats with the same rows share one.
struct EncodedSplit {
  EncodedSplit(TrainAndTest rows, const Comparison& comparison, const Interrupt& interrupt);

  FirstSplit split;
  at::Tensor groups, test_rows;
  Margins margins;  // empty where the comparison has no linear model
};

/// One model, or the baseline, on one repeat's test rows.
struct Scored {
  std::map<Metric, double> values;
  std::vector<double> by_row;  // for the comparison's metric
};

/// Every model on one pair of training and test rows.
struct Trial {
  std::vector<std::optional<ModelResult>> results;  // empty where the model does not exist
  std::vector<std::optional<Scored>> scored;        // the same, and then the baseline
  double commonest_accuracy = 0;
};

/// Trains the comparison's models, and takes its measures. Only a `detailed` trial measures the
/// training accuracy and the objective.
Trial run_trial(const EncodedSplit& rows, const Comparison& comparison, const Job& job,
                bool detailed);

}  // namespace perceptron::study
