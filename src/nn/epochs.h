#pragma once

#include <vector>

#include "perceptron/fit.h"

namespace perceptron::detail {

constexpr int64_t kSteps = 0;  // the entries of a module's `counters`
constexpr int64_t kEpochs = 1;

/// The bookkeeping of one `fit`: the limit, each epoch's row order, the History and the progress.
class Epochs {
 public:
  /// Goes on from a module's `counters`. `at_limit` is why it stops, unless it converges.
  Epochs(const FitOptions& options, int64_t rows, const at::Tensor& counters, Stop at_limit);

  /// Reports the epoch just finished to the caller's progress, and says whether another is due.
  bool go_on() const;
  int64_t left() const { return limit_ - history.epochs(); }

  /// The rows seen before the present epoch, in this `fit` and all earlier ones.
  int64_t steps() const { return steps_before_ + history.epochs() * rows_; }

  /// The share of this `fit`'s limit that so many rows take, and that the finished epochs took.
  double share_of(int64_t rows) const;
  double share_done() const { return share_of(history.epochs() * rows_); }

  /// Fills `order` with the shuffled rows of the present epoch, or of one `ahead` of it.
  void shuffle(std::vector<int32_t>& order, int64_t ahead = 0) const;

  /// The present epoch's rows as an int64 tensor, which is 0, 1, 2, ... without shuffling.
  at::Tensor order() const;

  void finish_one(int64_t mistakes, bool converged);

  /// Writes `steps` and the epochs so far to a module's `counters`.
  void count_into(const at::Tensor& counters, int64_t steps) const;

  History history;

 private:
  const FitOptions& options_;
  int64_t rows_;
  int64_t limit_;
  int64_t steps_before_ = 0;
  int64_t epochs_before_ = 0;
};

}  // namespace perceptron::detail
