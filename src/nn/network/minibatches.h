#pragma once

#include "core/batch.h"
#include "perceptron/multilayer.h"

namespace perceptron::detail {

/// Some of the training rows, on the network's device and in its dtype.
struct Minibatch {
  at::Tensor rows;
  at::Tensor targets;              // [N, outputs] of ±1
  at::Tensor weights;              // [N, 1], or undefined for ones
  double schedule = 1;             // decays linearly from 1 to 0 over the run
  int64_t total_rows = INT64_MAX;  // of the training set
  bool first = false;              // of the run
  bool last = false;               // of its epoch
  at::Tensor replayed_schedule;    // for a graph, which sees only tensors change; else undefined
};

/// Checks the caller's tensors against `like`, the network's input.
Minibatch all_rows(const at::Tensor& x, const at::Tensor& y, const at::Tensor& row_weights,
                   const at::Tensor& like, int64_t outputs, std::string_view who);

/// The output layer before one step.
struct Output {
  at::Tensor scores;
  at::Tensor error;
};

/// Scalar tensors, by the name of their curve. They are read from the device all at once.
using Measures = std::map<std::string, at::Tensor>;

struct NetworkTraining {
  std::string_view who;
  const SignLayers& layers;  // the ones that the steps move
  int64_t batch_size;
  std::function<Output(const Minibatch&)> step;
  std::function<Measures()> end_epoch;
  std::function<void()> publish;  // see EpochLoop::run
};

/// Runs the epoch loop in batches of nearly equal size. Records "train_error", the fraction of rows
/// that were misclassified when their turn came, and sets History::collapsed.
History train_network(Classifier& network, const at::Tensor& counters, const Minibatch& all,
                      const FitOptions& fit, const NetworkTraining& training);

/// bool [N]
at::Tensor misclassified(const at::Tensor& scores, const at::Tensor& targets);

}  // namespace perceptron::detail
