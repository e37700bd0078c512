#include "study/trial.h"

#include "perceptron/metrics.h"
#include "perceptron/perceptron_layer.h"
#include "study/training.h"

namespace perceptron::study {
namespace {

/// The solution that every trial finds anyway, as that model's result.
ModelResult as_result(const ModelInfo& info, const Solution& solution, const Examples& train) {
  ModelResult result{
      .info = &info,
      .model = make_model(info, train.x.size(1), train.outputs, train.x.scalar_type(), {}),
      .history = {.stop = solution.converged ? Stop::kConverged : Stop::kWorkLimit}};
  result.linear()->weight.copy_(solution.weight);
  result.linear()->bias.copy_(solution.bias);
  return result;
}

}  // namespace

Trial run_trial(TrainAndTest rows, std::span<const ModelInfo* const> models,
                const TrainOptions& options, bool detailed) {
  Trial trial{.split = {.encoder = Encoder::fit(rows.train, options.scaling),
                        .train_y = rows.train.y,
                        .test_y = rows.test.y}};
  FirstSplit& split = trial.split;
  split.train_x = split.encoder.transform(std::move(rows.train));
  split.test_x = split.encoder.transform(std::move(rows.test));
  const Examples train{split.train_x, split.train_y, split.encoder.schema.outputs()};
  trial.commonest_accuracy =
      accuracy(at::bincount(train.y).argmax().expand_as(split.test_y), split.test_y);

  const Stopwatch watch;
  split.best = max_margin(train.x, train.y, bounded_effort(train.x));
  const double best_seconds = watch.seconds();
  const bool separable = split.best.separable == Separable::kYes;
  if (separable && detailed && !options.balanced) {
    split.novikoff_bound =
        novikoff_bound(train.x, split.best.solution.weight, split.best.solution.bias);
  }

  for (const ModelInfo* info : models) {
    std::optional<ModelResult>& slot = trial.results.emplace_back();
    at::Tensor& right = trial.right.emplace_back();
    if (info->is_max_margin && !separable) continue;
    ModelResult& result =
        slot.emplace(info->is_max_margin ? as_result(*info, split.best.solution, train)
                                         : fit_model(*info, train, options));
    if (info->is_max_margin) result.fit_seconds = best_seconds;
    if (detailed || (separable && result.linear() != nullptr))
      measure_on_training_rows(result, train, options);
    if (split.best.solution.converged && result.margin)
      result.margin_share = std::min(1.0, *result.margin / split.best.margin);
    const at::Tensor predicted = result.model->predict(split.test_x);
    right = predicted.eq(split.test_y);
    result.test_accuracy = accuracy(predicted, split.test_y);
  }
  return trial;
}

}  // namespace perceptron::study
