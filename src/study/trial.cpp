#include "study/trial.h"

#include <fmt/format.h>

#include <cmath>

#include "core/matrix.h"
#include "perceptron/callbacks.h"
#include "perceptron/metrics.h"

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

EncodedSplit::EncodedSplit(TrainAndTest rows, const Comparison& comparison,
                           const Interrupt& interrupt)
    : split{.encoder = Encoder::fit(rows.train, comparison.options.scaling),
            .train_y = rows.train.y,
            .test_y = rows.test.y,
            .train_lines = rows.train.lines},
      groups(rows.train.groups),
      test_rows(rows.test_rows) {
  split.train_x = split.encoder.transform(std::move(rows.train));
  split.test_x = split.encoder.transform(std::move(rows.test));
  if (!comparison.has_linear_model()) return;
  margins = Margins({split.train_x, split.train_y, split.encoder.schema.outputs()}, interrupt);
  split.best = margins.best;
  split.novikoff_bound = margins.novikoff_bound;
}

Trial run_trial(const EncodedSplit& rows, const Comparison& comparison, const Job& job,
                bool detailed) {
  const FirstSplit& split = rows.split;
  const Examples train{split.train_x, split.train_y, split.encoder.schema.outputs()};
  const bool separable = split.best.separable == Separable::kYes;
  Trial trial{.commonest_accuracy =
                  accuracy(at::bincount(train.y).argmax().expand_as(split.test_y), split.test_y)};

  for (const ModelStudy& model : comparison.models) {
    const ModelSpec& spec = model.spec;
    std::optional<ModelResult>& slot = trial.results.emplace_back();
    std::optional<Scored>& scored = trial.scored.emplace_back();
    if (spec.is_max_margin && !separable) continue;
    const at::ScalarType dtype = input_dtype(spec, split.encoder);
    const Examples own{train.x.to(dtype), train.y, train.outputs, rows.groups};
    const Examples test{split.test_x.to(dtype), split.test_y};
    const Job watched{job.seed,      job.metric,
                      job.progress,  curve_callbacks(spec, own, test, device_for(spec, job)),
                      job.interrupt, job.device};
    slot = rows.margins.as_result(spec, own);
    if (!slot) slot = fit_model(spec, own, watched);
    ModelResult& result = *slot;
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
