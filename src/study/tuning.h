#pragma once

#include "study/training.h"

// Choices that are made by cross-validation inside the training rows.
namespace perceptron::study {

bool tunes_C(const ModelSpec& spec);
bool tunes_threshold(const ModelSpec& spec);

/// How many times as much work the spec's tuning makes of one fit.
double fits_of(const ModelSpec& spec);

/// The spec with the C that does best on the job's metric; of equals, the nearest to 1.
ModelSpec with_tuned_C(const ModelSpec& spec, const Examples& train, const Job& job);

/// For `fitted`, which was trained on all of these rows.
double tuned_threshold(const ModelResult& fitted, const Examples& train, const Job& job);

}  // namespace perceptron::study
