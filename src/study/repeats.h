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
  /// Such rows, once they are encoded. The values of a sweep share them too.
  std::shared_ptr<std::optional<EncodedSplit>> encoded =
      std::make_shared<std::optional<EncodedSplit>>();
};

/// The options' own number of repeats, or else the default for these training rows. Throws Error
/// where `run_repeats` would refuse the models or their settings.
int64_t repeats_for(const Plan& plan, const Dataset& train, const CompareOptions& options);

/// Trains every model on each repeat, and sums them up. It leaves what concerns the dataset as a
/// whole to the caller.
Comparison run_repeats(const Plan& plan, const CompareOptions& options);

}  // namespace perceptron::study
