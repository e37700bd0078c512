#pragma once

#include "perceptron/fit.h"

// Ready callbacks for FitOptions::callbacks.
namespace perceptron {

/// Adds the fraction of these rows that the model gets wrong to History::curves, under `name`.
/// `y` is as for `fit`.
Callback record_error(at::Tensor x, at::Tensor y, std::string name = "validation_error");

/// Stops the run when that curve has had no new minimum for `patience` epochs. It goes after the
/// callback that records the curve.
Callback stop_early(int64_t patience, std::string name = "validation_error");

}  // namespace perceptron
