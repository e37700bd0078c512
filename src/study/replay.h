#pragma once

#include "perceptron/comparison.h"

// The plain perceptron on a comparison's first split, for two features and two classes. A line is
// a row (w₁, w₂, b) of a double tensor.
namespace perceptron::study {

struct Replay {
  at::Tensor rows;   // [steps]: the training row that caused each update
  at::Tensor lines;  // [steps, 3]: the line after it
  History history;   // of the whole run, which may be longer
};

Replay record_training(const Comparison& comparison, int64_t most_steps);

/// The lines that it ends on from different row orders; fewer of them on large data.
at::Tensor final_lines(const Comparison& comparison);

}  // namespace perceptron::study
