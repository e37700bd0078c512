#pragma once

#include <ATen/core/Tensor.h>
#include <torch/arg.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

namespace perceptron {

/// Called with the work done and the most there can be. It may throw to cancel the job.
using Progress = std::function<void(int64_t done, int64_t total)>;

struct FitOptions {
  /// The limit on passes over the rows. By default 10⁶ / rows, kept between 10 and 1,000.
  TORCH_ARG(std::optional<int64_t>, max_epochs);
  /// Sets the row order of every epoch.
  TORCH_ARG(uint64_t, seed) = 0;
  TORCH_ARG(bool, shuffle) = true;
  /// [rows], positive. Multiplies each row's step, or its loss.
  TORCH_ARG(at::Tensor, row_weights);
  /// How many of a Perceptron's first updates to list in History::update_rows.
  TORCH_ARG(int64_t, record_updates) = 0;
  /// Called after each epoch.
  TORCH_ARG(Progress, progress);

 public:
  int64_t epoch_limit(int64_t rows) const;
};

/// The JSON report and the Python package list names for these, in this order.
enum class Stop : uint8_t {
  kConverged,    // an epoch without a mistake, or a closed duality gap
  kEpochLimit,   // still making mistakes
  kScheduleEnd,  // gradient descent ran its planned epochs; it has no other test
  kWorkLimit,    // an exact solver gave up before its gap closed
};

/// How one call of `fit` went.
struct History {
  Stop stop = Stop::kEpochLimit;
  std::vector<int64_t> mistakes;     // the updates of each epoch, over all outputs
  std::vector<int64_t> update_rows;  // see FitOptions::record_updates

  bool converged() const { return stop == Stop::kConverged; }
  int64_t epochs() const { return std::ssize(mistakes); }
  int64_t updates() const;
};

}  // namespace perceptron
