#pragma once

#include "perceptron/comparison.h"

namespace perceptron::study {

/// Nothing unless the first split has two features and two classes.
std::optional<Replay> record_replay(const Comparison& comparison);

}  // namespace perceptron::study
