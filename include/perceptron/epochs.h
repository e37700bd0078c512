#pragma once

#include <vector>

#include "perceptron/fit.h"

namespace perceptron {

/// The one loop of every model that trains by epochs. It keeps the limit, the row order, the place
/// in the schedule and the History, and calls the callbacks. A `fit` of your own can use it too.
class EpochLoop {
 public:
  /// `counters` is the model's int64 [2] buffer of steps and epochs, if it has one. The loop keeps
  /// it up to date, so that a further `fit` gets new row orders.
  EpochLoop(const FitOptions& options, int64_t rows, at::Tensor counters = {});

  struct Result {
    int64_t mistakes = 0;
    bool converged = false;
  };

  /// Calls `train_epoch` until it converges, a callback stops it, or the limit comes, which is
  /// reported as `at_limit`. A model that trains on a copy of its weights gives a `publish` that
  /// writes them back; it is called before callbacks, and at the end. `model` must be a Module, and
  /// its tensors get their old values back if anything throws.
  History run(Classifier& model, Stop at_limit, const std::function<Result()>& train_epoch,
              const std::function<void()>& publish = {});

  /// The current epoch's rows as an int64 tensor, which is 0, 1, 2, ... without shuffling.
  at::Tensor order() const;

  /// Fills `order` with the shuffled rows of the current epoch, or of one `ahead` of it.
  void shuffle(std::vector<int32_t>& order, int64_t ahead = 0) const;

  /// The epochs up to the limit, the current one included.
  int64_t left() const { return limit_ - done(); }

  /// The fraction of the schedule that so many rows take, and that the finished epochs took.
  double fraction_of(int64_t rows) const;
  double fraction_done() const { return fraction_of(done() * rows_); }

  /// The rows seen before the current epoch, in this `fit` and all earlier ones.
  int64_t steps() const { return steps_before_ + history.epochs() * rows_; }
  void add_steps(int64_t steps) { steps_before_ += steps; }

  History history;

 private:
  int64_t done() const { return options_.initial_epoch() + history.epochs(); }
  void call_back(const Classifier& model);

  FitOptions options_;
  int64_t rows_;
  int64_t limit_;
  at::Tensor counters_;
  int64_t steps_before_;
  int64_t epochs_before_;
};

}  // namespace perceptron
