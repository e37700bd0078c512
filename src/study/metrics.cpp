#include "perceptron/metrics.h"

#include <ATen/ATen.h>

#include <cmath>
#include <numeric>
#include <span>

#include "study/ranking.h"

namespace perceptron {
namespace {

/// A probability of zero would make the log-loss infinite.
constexpr double kLeastProbability = 1e-15;

Measured mean_of(const at::Tensor& by_row) {
  const at::Tensor values = by_row.to(at::kCPU, at::kDouble).contiguous();
  const std::span rows(values.const_data_ptr<double>(), values.numel());
  return {std::accumulate(rows.begin(), rows.end(), 0.0) / static_cast<double>(rows.size()),
          {rows.begin(), rows.end()}};
}

/// The mean over classes of 2·hits / (rows + called) for F1, or else of hits / rows.
Measured mean_ratio(const Answers& answers, const at::Tensor& actual, bool f1) {
  const int64_t classes = std::max<int64_t>(2, answers.scores.size(1));
  const at::Tensor hit = answers.predicted.eq(actual).to(at::kDouble) * (f1 ? 2 : 1);
  const at::Tensor rows = at::bincount(actual, {}, classes).to(at::kDouble);
  const at::Tensor whole =
      (f1 ? rows + at::bincount(answers.predicted, {}, classes) : rows).clamp_min(1);
  // A weighted bincount throws on a GPU in deterministic mode.
  const at::Tensor ratios = at::zeros_like(rows).index_add_(0, actual, hit) / whole;
  at::Tensor share = rows.gt(0).to(at::kDouble);
  if (f1 && classes == 2) share[0] = 0;
  share /= share.sum();

  const at::Tensor weight = share * actual.numel() / whole;
  const at::Tensor cost = weight * ratios;  // of being counted in a class's denominator
  at::Tensor influence = weight.index_select(0, actual) * hit - cost.index_select(0, actual);
  if (f1) influence -= cost.index_select(0, answers.predicted);
  const at::Tensor value = share.dot(ratios);
  return {value.item<double>(), mean_of(influence + value).by_row};
}

/// The mean of `measure` over the classes that occur, each against the rest.
Measured over_classes(const at::Tensor& scores, const at::Tensor& actual,
                      Measured (study::Ranking::*measure)() const) {
  Measured mean{.by_row = std::vector<double>(actual.numel())};
  double classes = 0;
  for (int64_t k = 0; k < scores.size(1); ++k) {
    const study::Ranking ranking(scores.select(1, k), study::is_ranked_class(scores, actual, k));
    if (!ranking.has_both_classes()) continue;
    const Measured own = (ranking.*measure)();
    ++classes;
    mean.value += own.value;
    std::ranges::transform(mean.by_row, own.by_row, mean.by_row.begin(), std::plus());
  }
  mean.value /= classes;
  for (double& row : mean.by_row) row /= classes;
  return mean;
}

}  // namespace

Measured measure(Metric metric, const Answers& answers, const at::Tensor& actual) {
  study::check_paired(answers.predicted, actual);
  switch (metric) {
    case Metric::kAccuracy:
      return mean_of(answers.predicted.eq(actual));
    case Metric::kBalancedAccuracy:
    case Metric::kF1:
      return mean_ratio(answers, actual, metric == Metric::kF1);
    case Metric::kAuc:
      return over_classes(answers.scores, actual, &study::Ranking::auc_by_row);
    case Metric::kAveragePrecision:
      return over_classes(answers.scores, actual, &study::Ranking::average_precision_by_row);
    case Metric::kLogLoss:
      break;
  }
  TORCH_CHECK_VALUE(answers.probabilities.defined(), "measure: log-loss needs probabilities.");
  return mean_of(
      -answers.probabilities.gather(1, actual.unsqueeze(1)).clamp_min(kLeastProbability).log());
}

double accuracy(const at::Tensor& predicted, const at::Tensor& actual) {
  study::check_paired(predicted, actual);
  return predicted.eq(actual).count_nonzero().item<double>() / static_cast<double>(actual.numel());
}

at::Tensor balanced_weights(const at::Tensor& y) {
  const at::Tensor counts = at::bincount(y).to(at::kDouble);
  return (y.numel() / (counts * counts.count_nonzero())).index_select(0, y);
}

}  // namespace perceptron
