#pragma once

#include "perceptron/comparison.h"
#include "study/training.h"

// The lesson on margins: separability, the maximum margin, Novikoff's bound and the replay. A
// comparison needs it only where one of its models is linear.
namespace perceptron::study {

/// The maximum margin of some training rows, and the time that it took.
struct Margins {
  MaxMargin best;
  std::optional<double> novikoff_bound;
  double seconds = 0;

  Margins() = default;
  Margins(const Examples& train, const Interrupt& interrupt);

  /// That solution as the result of a maximum-margin spec, if the spec asks for nothing else.
  std::optional<ModelResult> as_result(const ModelSpec& spec, const Examples& train) const;
};

Separable separability_of(const Dataset& data, std::optional<Scaling> scaling);

/// Nothing unless the first split has two features and two classes.
std::optional<Replay> record_replay(const Comparison& comparison);

}  // namespace perceptron::study
