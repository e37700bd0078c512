#pragma once

#include "perceptron/decision.h"

namespace perceptron::study {

/// The offsets with which each class's mean probability is its fraction of these rows.
std::vector<double> calibrating_offsets(const at::Tensor& scores, const at::Tensor& y);

/// The score at which the positive class has this probability.
double score_for(double probability, const Decision& decision);

/// The threshold with the best accuracy or balanced accuracy, or for any other metric the best F1.
/// It lies midway between two scores.
double best_threshold(const at::Tensor& scores, const at::Tensor& y, Metric metric);

}  // namespace perceptron::study
