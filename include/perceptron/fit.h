#pragma once

#include <ATen/core/Tensor.h>
#include <torch/arg.h>

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "perceptron/error.h"
#include "perceptron/names.h"

namespace perceptron {

class Classifier;

enum class Stop : uint8_t {
  kConverged,    // an epoch without a mistake, or a closed duality gap
  kEpochLimit,   // still making mistakes
  kScheduleEnd,  // gradient descent ran its planned epochs; it has no other test
  kWorkLimit,    // an exact solver gave up before its gap closed
  kCallback,     // a callback asked to stop
};

constexpr auto names_of(Stop /*tag*/) {
  return std::array{"converged", "epoch_limit", "schedule_end", "work_limit", "callback"};
}

/// How one call of `fit` went.
struct History {
  Stop stop = Stop::kEpochLimit;
  /// The updates of each epoch, over all outputs. For a network, the rows that it misclassified.
  std::vector<int64_t> mistakes;
  std::vector<int64_t> update_rows;  // see FitOptions::record_updates
  /// Other measures by epoch, under their names, such as "validation_error". Networks and callbacks
  /// add them.
  std::map<std::string, std::vector<double>> curves;
  /// Set by a network that ends no better on its training rows than the commonest class.
  bool collapsed = false;

  bool converged() const { return stop == Stop::kConverged; }
  int64_t epochs() const { return std::ssize(mistakes); }
  int64_t updates() const;
};

/// What a callback is given after each epoch.
struct Epoch {
  const Classifier& model;  // with its current weights; saving it makes a checkpoint
  History& history;
  int64_t number;  // from 1; a checkpoint resumes with this as FitOptions::initial_epoch
  int64_t limit;
  bool stop = false;  // Set it to end the run and keep the current weights.
};

/// If it throws, `fit` throws too, and the weights go back to what they were before `fit`.
using Callback = std::function<void(Epoch&)>;

/// Called with the work done and the most there can be. It may throw to cancel the job.
using Progress = std::function<void(int64_t done, int64_t total)>;

struct FitOptions {
  /// The limit on passes over the rows. By default 10⁶ / rows, kept between 10 and 1,000; for a
  /// network 60,000 / rows, within the same bounds.
  TORCH_ARG(std::optional<int64_t>, max_epochs);
  /// Resumes a run after this many of its epochs. With the same rows and options, and the model as
  /// it was then, the run ends as it would have without the break.
  TORCH_ARG(int64_t, initial_epoch) = 0;
  /// Sets the row order of every epoch.
  TORCH_ARG(uint64_t, seed) = 0;
  TORCH_ARG(bool, shuffle) = true;
  /// [rows], positive. Multiplies each row's step, or its loss.
  TORCH_ARG(at::Tensor, row_weights);
  /// How many of a Perceptron's first updates to list in History::update_rows.
  TORCH_ARG(int64_t, record_updates) = 0;
  /// Called in order after each epoch.
  TORCH_ARG(std::vector<Callback>, callbacks);
  /// One more callback, which is told only the epoch's number and the limit.
  TORCH_ARG(Progress, progress);
  /// The exact solvers call this too.
  TORCH_ARG(Interrupt, interrupt);

 public:
  int64_t epoch_limit(int64_t rows) const;
};

}  // namespace perceptron
