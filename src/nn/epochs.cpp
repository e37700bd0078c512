#include "perceptron/epochs.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <numeric>

#include "nn/registration.h"
#include "nn/state.h"
#include "support/random.h"

namespace perceptron {

int64_t FitOptions::epoch_limit(int64_t rows) const {
  const int64_t limit = max_epochs().value_or(std::clamp<int64_t>(1'000'000 / rows, 10, 1000));
  TORCH_CHECK_VALUE(limit > 0, "fit: max_epochs must be positive, but got ", limit, ".");
  return limit;
}

int64_t History::updates() const {
  return std::reduce(mistakes.begin(), mistakes.end());
}

EpochLoop::EpochLoop(const FitOptions& options, int64_t rows, at::Tensor counters)
    : options_(options),
      rows_(rows),
      limit_(options.epoch_limit(rows)),
      counters_(std::move(counters)),
      steps_before_(done() * rows),
      epochs_before_(done()) {
  if (counters_.defined()) {
    const at::Tensor on_cpu = counters_.cpu();
    const auto before = on_cpu.accessor<int64_t, 1>();
    steps_before_ = before[detail::kSteps];
    epochs_before_ = before[detail::kEpochs];
  }
  TORCH_CHECK_VALUE(done() >= 0 && done() <= std::min(limit_, epochs_before_),
                    "fit: initial_epoch is ", done(), ", but the limit is ", limit_,
                    " and the model has run ", epochs_before_,
                    " epochs. Load the checkpoint first, and give the first run's options.");
}

History EpochLoop::run(Classifier& model, Stop at_limit, const std::function<Result()>& train_epoch,
                       const std::function<void()>& publish) {
  const bool watched = options_.progress() || !options_.callbacks().empty();
  const auto loop = [&] {
    history.stop = at_limit;
    while (left() > 0 && history.stop == at_limit) {
      const Result result = train_epoch();
      history.mistakes.push_back(result.mistakes);
      if (result.converged) history.stop = Stop::kConverged;
      if (options_.interrupt()) options_.interrupt()();
      if (!watched && !result.converged && left() > 0) continue;
      if (publish) publish();
      if (counters_.defined())
        counters_.copy_(at::tensor({steps(), epochs_before_ + history.epochs()}));
      call_back(model);
    }
  };
  if (publish && !watched) {
    loop();  // The model is written to once, at the very end, so there is nothing to undo.
  } else {
    detail::all_or_nothing(detail::module_of(model), loop);
  }
  return history;
}

void EpochLoop::call_back(const Classifier& model) {
  Epoch epoch{model, history, done(), limit_};
  for (const Callback& callback : options_.callbacks()) callback(epoch);
  if (options_.progress()) options_.progress()(done(), limit_);
  if (epoch.stop && !history.converged() && left() > 0) history.stop = Stop::kCallback;
}

double EpochLoop::fraction_of(int64_t rows) const {
  return static_cast<double>(rows) / static_cast<double>(limit_) / static_cast<double>(rows_);
}

// Fisher and Yates's shuffle from the inside out, which needs no pass to fill in 0, 1, 2, ...
void EpochLoop::shuffle(std::vector<int32_t>& order, int64_t ahead) const {
  Random random(options_.seed(), static_cast<uint64_t>(epochs_before_ + history.epochs() + ahead));
  for (size_t i = 0; i < order.size(); ++i) {
    const size_t j = random.below(i + 1);
    order[i] = order[j];
    order[j] = static_cast<int32_t>(i);
  }
}

at::Tensor EpochLoop::order() const {
  if (!options_.shuffle()) return at::arange(rows_);
  std::vector<int32_t> rows(rows_);
  shuffle(rows);
  return at::from_blob(rows.data(), {rows_}, at::kInt).to(at::kLong);
}

}  // namespace perceptron
