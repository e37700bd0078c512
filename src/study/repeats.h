#pragma once

#include "study/trial.h"

namespace perceptron::study {

/// Where a comparison's rows come from.
struct Plan {
  Design design;
  std::function<TrainAndTest(int64_t repeat)> draw;
  /// Of all the rows that `TrainAndTest::test_rows` points into. Where it is undefined, so are
  /// these.
  at::Tensor y, groups;
  std::optional<TrainAndTest> showcase;  // the first split, where that is not repeat 0
  bool fixed_rows = false;               // every repeat has the same training rows
};

/// Throws Error where `run_repeats` would refuse the models or their settings.
void check_models(const CompareOptions& options, const Schema& schema);

/// Trains every model on each repeat, and sums them up. It leaves what concerns the dataset as a
/// whole to the caller.
Comparison run_repeats(const Plan& plan, const CompareOptions& options);

}  // namespace perceptron::study
