#include "study/trial.h"

#include "core/matrix.h"
#include "perceptron/callbacks.h"
#include "perceptron/metrics.h"
#include "perceptron/perceptron_layer.h"
#include "study/training.h"

namespace perceptron::study {
namespace {

/// A curve of the test error scores at most this many rows, and no more than training has, so that
/// it costs a fraction of an epoch. It is only shown, and decides nothing.
constexpr int64_t kCurveRows = 2000;

std::vector<Callback> curve_callbacks(const ModelSpec& spec, const Examples& train,
                                      const Examples& test) {
  if (!spec.has_curves) return {};
  const at::Tensor rows =
      detail::even_sample(test.y.numel(), std::min(train.y.numel(), kCurveRows));
  return {record_error(detail::select_rows(test.x, rows), test.y.index_select(0, rows))};
}

/// The solution that every trial finds anyway, as that model's result.
ModelResult as_result(const ModelSpec& spec, const Solution& solution, const Examples& train) {
  ModelResult result{
      .spec = spec,
      .model = make_model(spec, train.x.size(1), train.outputs, train.x.scalar_type(), 0),
      .history = {.stop = solution.converged ? Stop::kConverged : Stop::kWorkLimit}};
  result.linear()->weight.copy_(solution.weight);
  result.linear()->bias.copy_(solution.bias);
  return result;
}

}  // namespace

Trial run_trial(TrainAndTest rows, std::span<const ModelSpec> models, const TrainOptions& options,
                bool detailed) {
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
  if (separable && detailed) {
    split.novikoff_bound =
        novikoff_bound(train.x, split.best.solution.weight, split.best.solution.bias);
  }

  for (const ModelSpec& spec : models) {
    std::optional<ModelResult>& slot = trial.results.emplace_back();
    at::Tensor& right = trial.right.emplace_back();
    if (spec.is_max_margin && !separable) continue;
    const at::ScalarType dtype = input_dtype(spec, split.encoder);
    const Examples own{train.x.to(dtype), train.y, train.outputs};
    const Examples test{split.test_x.to(dtype), split.test_y};
    const bool solved = spec.is_max_margin && !spec.chosen.contains("tolerance");
    ModelResult& result = slot.emplace(solved ? as_result(spec, split.best.solution, own)
                                              : fit_model(spec, own, options.seed, options.progress,
                                                          curve_callbacks(spec, own, test)));
    if (solved) result.fit_seconds = best_seconds;
    if (detailed || (separable && result.linear() != nullptr))
      measure_on_training_rows(result, own);
    if (split.best.solution.converged && result.margin)
      result.margin_share = std::min(1.0, *result.margin / split.best.margin);
    const at::Tensor predicted = result.model->predict(test.x);
    right = predicted.eq(split.test_y);
    result.test_accuracy = accuracy(predicted, split.test_y);
  }
  return trial;
}

}  // namespace perceptron::study
