#pragma once

#include <map>

#include "nn/network/graph.h"
#include "nn/network/minibatches.h"
#include "perceptron/multilayer.h"

namespace perceptron::detail {

/// A sign network's steps, replayed from graphs. On a GPU, starting each of a step's small
/// operations takes longer than doing it.
class RecordedSteps {
 public:
  explicit RecordedSteps(MultilayerPerceptronImpl& network);

  bool can_take(const Minibatch& batch) const;

  /// The result lasts until the next step.
  Output take(const Minibatch& batch);

 private:
  /// A graph, and the tensors that it reads and writes.
  struct Recording {
    std::unique_ptr<Graph> graph;
    Minibatch batch;
    Output output;
  };

  MultilayerPerceptronImpl& network_;
  std::string device_type_;
  bool recordable_;
  std::map<std::pair<int64_t, bool>, Recording> recordings_;  // by rows, and whether renormalized
};

}  // namespace perceptron::detail
