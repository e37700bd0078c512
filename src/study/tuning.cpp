#include "study/tuning.h"

#include <ATen/ATen.h>
#include <fmt/format.h>

#include "core/matrix.h"
#include "perceptron/split.h"
#include "study/decision.h"
#include "support/parallel.h"

namespace perceptron::study {
namespace {

constexpr int64_t kFolds = 5;
/// An option's values are compared on no further fold once this many rows have been held out. On
/// large data, more folds would multiply the time and seldom change the choice.
constexpr int64_t kEnoughHeldOut = 10'000;

/// A perceptron's scores grow with its rows, so those of different fits are compared in this unit.
at::Tensor unit_of(const at::Tensor& scores) {
  return scores.square().mean().sqrt().clamp_min(1e-30);
}

std::vector<Split> folds_of(const Examples& train, uint64_t seed, int64_t enough_rows) {
  const int64_t units =
      train.groups.defined() ? std::get<0>(at::_unique(train.groups)).numel() : train.y.numel();
  if (units < 2) throw Error("cross-validation needs two different rows or groups.");
  std::vector<Split> folds = stratified_folds(train.y, std::min(kFolds, units), seed, train.groups);
  size_t used = 0;
  for (int64_t rows = 0; used < folds.size() && rows < enough_rows; ++used)
    rows += folds[used].test.numel();
  folds.resize(used);
  return folds;
}

/// What a model says of each fold's rows when it is trained on the other rows, and their classes.
std::pair<Answers, at::Tensor> held_out_answers(const ModelSpec& spec, const Examples& train,
                                                const std::vector<Split>& folds, const Job& job) {
  std::vector<at::Tensor> predicted, scores, probabilities, classes;
  for (const Split& fold : folds) {
    const Examples inner{detail::select_rows(train.x, fold.train),
                         train.y.index_select(0, fold.train), train.outputs};
    const ModelResult fitted = fit_once(
        spec, inner,
        {.seed = job.seed, .interrupt = job.interrupt, .device = job.device, .start = job.start});
    const Answers answers = fitted.decision.answers(
        fitted.model->checked_scores(detail::select_rows(train.x, fold.test)));
    predicted.push_back(answers.predicted);
    scores.push_back(answers.scores / unit_of(fitted.model->checked_scores(inner.x)));
    if (answers.probabilities.defined()) probabilities.push_back(answers.probabilities);
    classes.push_back(train.y.index_select(0, fold.test));
  }
  return {{at::cat(predicted), at::cat(scores),
           probabilities.empty() ? at::Tensor() : at::cat(probabilities)},
          at::cat(classes)};
}

/// The job's metric on the held-out rows, with better as higher.
double held_out_worth(const ModelSpec& spec, const Examples& train, const std::vector<Split>& folds,
                      const Job& job) {
  auto [answers, y] = held_out_answers(spec, train, folds, job);
  if (tunes_threshold(spec)) {
    answers.predicted =
        Decision{.threshold = best_threshold(answers.scores, y, job.metric)}.classes(
            answers.scores);
  }
  const double value = measure(job.metric, answers, y).value;
  return job.metric == Metric::kLogLoss ? -value : value;
}

}  // namespace

double fits_of(const ModelSpec& spec) {
  const size_t values = tunes_option(spec) ? spec.tunable().values.size() : 0;
  return 1 + (kFolds - 1.0) * static_cast<double>(values + (tunes_threshold(spec) ? 1 : 0));
}

ModelSpec with_tuned(ModelSpec spec, double value) {
  const std::string option = spec.tunable().option;
  spec.chosen["tune"] = "false";
  spec.chosen[option] = spec.with(fmt::format("{}={}", option, value)).chosen.at(option);
  return spec;
}

double tuned_value(const ModelSpec& spec, const Examples& train, const Job& job) {
  const std::vector<double> values = spec.tunable().values;
  if (values.empty()) throw Error(spec.name + " has no values to tune among. Give its spec some.");
  const std::vector<Split> folds = folds_of(train, job.seed, kEnoughHeldOut);
  std::vector<double> worth(values.size(), -INFINITY);
  parallel_for(std::ssize(values), [&](int64_t i) {
    try {
      worth[i] = held_out_worth(with_tuned(spec, values[i]), train, folds, job);
    } catch (const c10::ValueError&) {  // NOLINT(bugprone-empty-catch)
      // A value with which training diverges is the worst. A fault that does not depend on the
      // value comes again in the final fit.
    }
  });
  return values[std::ranges::max_element(worth) - worth.begin()];
}

double tuned_threshold(const ModelResult& fitted, const Examples& train, const Job& job) {
  const auto [answers, y] =
      held_out_answers(fitted.spec, train, folds_of(train, job.seed, INT64_MAX), job);
  return best_threshold(answers.scores, y, job.metric) *
         unit_of(fitted.model->checked_scores(train.x)).item<double>();
}

}  // namespace perceptron::study
