#pragma once

#include "study/one_fit.h"

// Choices that are made by cross-validation inside the training rows.
namespace perceptron::study {

/// How many times as much work the spec's tuning makes of one fit.
double fits_of(const ModelSpec& spec);

/// The value of the spec's tunable option that does best on the job's metric.
double tuned_value(const ModelSpec& spec, const Examples& train, const Job& job);

/// The spec with that value, and with nothing more to tune.
ModelSpec with_tuned(ModelSpec spec, double value);

/// For `fitted`, which was trained on all of these rows.
double tuned_threshold(const ModelResult& fitted, const Examples& train, const Job& job);

}  // namespace perceptron::study
