#include "nn/epochs.h"

#include <ATen/ATen.h>

#include "support/random.h"

namespace perceptron::detail {

Epochs::Epochs(const FitOptions& options, int64_t rows, const at::Tensor& counters, Stop at_limit)
    : history{.stop = at_limit}, options_(options), rows_(rows), limit_(options.epoch_limit(rows)) {
  const at::Tensor on_cpu = counters.cpu();
  const auto before = on_cpu.accessor<int64_t, 1>();
  steps_before_ = before[kSteps];
  epochs_before_ = before[kEpochs];
}

bool Epochs::go_on() const {
  if (history.epochs() > 0 && options_.progress()) options_.progress()(history.epochs(), limit_);
  return left() > 0 && !history.converged();
}

double Epochs::share_of(int64_t rows) const {
  return static_cast<double>(rows) / static_cast<double>(limit_) / static_cast<double>(rows_);
}

// Fisher and Yates's shuffle from the inside out, which needs no pass to fill in 0, 1, 2, ...
void Epochs::shuffle(std::vector<int32_t>& order, int64_t ahead) const {
  Random random(options_.seed(), static_cast<uint64_t>(epochs_before_ + history.epochs() + ahead));
  for (size_t i = 0; i < order.size(); ++i) {
    const size_t j = random.below(i + 1);
    order[i] = order[j];
    order[j] = static_cast<int32_t>(i);
  }
}

at::Tensor Epochs::order() const {
  if (!options_.shuffle()) return at::arange(rows_);
  std::vector<int32_t> rows(rows_);
  shuffle(rows);
  return at::from_blob(rows.data(), {rows_}, at::kInt).to(at::kLong);
}

void Epochs::finish_one(int64_t mistakes, bool converged) {
  history.mistakes.push_back(mistakes);
  if (converged) history.stop = Stop::kConverged;
}

void Epochs::count_into(const at::Tensor& counters, int64_t steps) const {
  counters.copy_(at::tensor({steps, epochs_before_ + history.epochs()}));
}

}  // namespace perceptron::detail
