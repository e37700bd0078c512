#include "study/trial.h"

#include <fmt/format.h>

#include <cmath>

#include "core/matrix.h"
#include "perceptron/callbacks.h"
#include "perceptron/metrics.h"
#include "perceptron/perceptron_layer.h"

namespace perceptron::study {
namespace {

/// A curve of the test error scores as many rows as training has, within these bounds: more is
/// smoother, and slows each epoch. It is only shown, and decides nothing.
constexpr int64_t kFewestCurveRows = 500;
constexpr int64_t kMostCurveRows = 2000;

std::vector<Callback> curve_callbacks(const ModelSpec& spec, const Examples& train,
                                      const Examples& test, at::Device device) {
  if (!spec.has_curves) return {};
  const at::Tensor rows = detail::even_sample(
      test.y.numel(), std::clamp(train.y.numel(), kFewestCurveRows, kMostCurveRows));
  return {record_error(detail::select_rows(test.x, rows).to(device), test.y.index_select(0, rows))};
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

Answers guesses(const Examples& train, int64_t rows, Metric metric) {
  const at::Tensor counts = at::bincount(train.y, {}, std::max<int64_t>(2, train.outputs));
  const bool positive = metric == Metric::kF1 && train.outputs == 1;
  return {at::full({rows}, positive ? 1 : counts.argmax().item<int64_t>(), at::kLong),
          at::zeros({rows, train.outputs}),
          (counts.to(at::kDouble) / train.y.numel()).expand({rows, -1})};
}

Scored score(const Answers& answers, const at::Tensor& actual, const Comparison& comparison) {
  Scored scored;
  for (const Metric metric : comparison.measures) {
    Measured measured = measure(metric, answers, actual);
    scored.values[metric] = measured.value;
    if (metric != comparison.metric) continue;
    if (std::isnan(measured.value)) {
      throw Error(
          fmt::format("{} needs test rows of both classes. Add rows, or choose another `metric`.",
                      name_of(metric)));
    }
    scored.by_row = std::move(measured.by_row);
  }
  return scored;
}

}  // namespace

Trial run_trial(TrainAndTest rows, const Comparison& comparison, const Job& job, bool detailed) {
  Trial trial{.split = {.encoder = Encoder::fit(rows.train, comparison.options.scaling),
                        .train_y = rows.train.y,
                        .test_y = rows.test.y,
                        .train_lines = rows.train.lines}};
  const at::Tensor groups = rows.train.groups;
  FirstSplit& split = trial.split;
  split.train_x = split.encoder.transform(std::move(rows.train));
  split.test_x = split.encoder.transform(std::move(rows.test));
  const Examples train{split.train_x, split.train_y, split.encoder.schema.outputs()};
  trial.commonest_accuracy =
      accuracy(at::bincount(train.y).argmax().expand_as(split.test_y), split.test_y);

  const Stopwatch watch;
  split.best = max_margin(train.x, train.y, bounded_effort(train.x).interrupt(job.interrupt));
  const double best_seconds = watch.seconds();
  const bool separable = split.best.separable == Separable::kYes;
  if (separable && detailed) {
    split.novikoff_bound =
        novikoff_bound(train.x, split.best.solution.weight, split.best.solution.bias);
  }

  for (const ModelStudy& model : comparison.models) {
    const ModelSpec& spec = model.spec;
    std::optional<ModelResult>& slot = trial.results.emplace_back();
    std::optional<Scored>& scored = trial.scored.emplace_back();
    if (spec.is_max_margin && !separable) continue;
    const at::ScalarType dtype = input_dtype(spec, split.encoder);
    const Examples own{train.x.to(dtype), train.y, train.outputs, groups};
    const Examples test{split.test_x.to(dtype), split.test_y};
    const bool solved = spec.is_max_margin && !spec.chosen.contains("tolerance") &&
                        !spec.chosen.contains("threshold");
    const Job watched{job.seed,      job.metric,
                      job.progress,  curve_callbacks(spec, own, test, device_for(spec, job)),
                      job.interrupt, job.device};
    ModelResult& result = slot.emplace(solved ? as_result(spec, split.best.solution, own)
                                              : fit_model(spec, own, watched));
    if (solved) result.fit_seconds = best_seconds;
    if (detailed || (separable && result.linear() != nullptr))
      measure_on_training_rows(result, own);
    if (split.best.solution.converged && result.margin)
      result.margin_share = std::min(1.0, *result.margin / split.best.margin);
    const at::Tensor scores = result.model->checked_scores(test.x);
    scored =
        score(job.metric == Metric::kLogLoss ? result.decision.answers(scores)
                                             : Answers{result.decision.classes(scores), scores},
              test.y, comparison);
    if (comparison.design != Design::kWhole)
      result.test_accuracy = scored->values[Metric::kAccuracy];
  }
  trial.scored.emplace_back(
      score(guesses(train, split.test_y.numel(), job.metric), split.test_y, comparison));
  return trial;
}

}  // namespace perceptron::study
