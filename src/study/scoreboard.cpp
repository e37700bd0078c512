// The variance of a mean difference between two models is the sum of four terms.
//
// 1. Repeats. Given the data, the repeats are independent draws of a split and a seed. So their
//    mean has the variance s² / repeats, where s² is their sample variance.
// 2. Test rows. All repeats share the rows, so this term does not shrink with more repeats. To
//    first order, a metric is the mean of its rows' influence values (for AUC: DeLong, DeLong and
//    Clarke-Pearson, 1988). Its variance is then that of a row's mean difference, over the number
//    of rows. Rows of one group are summed first, as in a cluster-robust variance (Liang and Zeger,
//    1986).
// 3. Training rows. No unbiased estimator of this term exists (Bengio and Grandvalet, 2004), so
//    it is bounded. If a row moves the result as much in training as in testing, the two effects
//    together have at most twice the standard deviation, which is 1 + 3 times the variance of
//    term 2. If the effects are uncorrelated, it is 1 + 1 times. The second case holds to first
//    order for a stable model on the loss that it minimizes, since that loss is flat at its
//    optimum. `training_ratio` lies between the two cases.
// 4. A pseudo-observation: one more row on which the models disagree, as in the interval for
//    paired proportions of Agresti and Min (2005). Without it, a few disagreements that all go
//    one way would have almost no variance.

#include "study/scoreboard.h"

#include <ATen/ATen.h>

#include <cmath>

namespace perceptron::study {
namespace {

/// Rows' values are rounded to multiples of 1 / this, so that their sums are exact in any order.
constexpr double kGrain = 1 << 20;

/// The within-row share of a plain perceptron on noisy rows, which is taken as fully unstable.
/// Lower gives wider intervals.
constexpr double kUnstable = 0.6;

/// Whether training minimizes this metric, or a smooth bound on it.
bool is_optimized(Metric metric) {
  return metric == Metric::kAccuracy || metric == Metric::kLogLoss;
}

double largest_row_weight(Metric metric, const at::Tensor& y) {
  if (metric == Metric::kLogLoss || metric == Metric::kAuc) return 0;
  if (metric == Metric::kAccuracy) return 1 / static_cast<double>(y.numel());
  const at::Tensor counts = at::bincount(y);
  const at::Tensor present = counts.masked_select(
      counts >= counts.max().clamp_max(2));  // A class's only row is never held out.
  const int64_t classes =
      present.numel() == 2 && metric != Metric::kBalancedAccuracy ? 1 : present.numel();
  return 1 / (static_cast<double>(classes) * present.min().item<double>());
}

}  // namespace

Scoreboard::Scoreboard(const Comparison& comparison, const at::Tensor& y, const at::Tensor& groups)
    : design_(comparison.design),
      metric_(comparison.metric),
      sign_(comparison.metric == Metric::kLogLoss ? -1 : 1),
      row_weight_(largest_row_weight(comparison.metric, y)),
      values_(comparison.repeats) {
  const at::Tensor own =
      groups.defined() ? std::get<1>(at::_unique(groups, true, true)) : at::arange(y.numel());
  groups_.assign(own.const_data_ptr<int64_t>(), own.const_data_ptr<int64_t>() + own.numel());
  if (design_ != Design::kSplits)
    tested_per_trained_ =
        static_cast<double>(y.numel()) / static_cast<double>(comparison.train_rows);
  if (design_ == Design::kFreshSamples) row_weight_ /= static_cast<double>(comparison.repeats);
}

void Scoreboard::add(int64_t repeat, const at::Tensor& rows,
                     std::span<const std::optional<Scored>> scored) {
  for (const std::optional<Scored>& one : scored)
    values_[repeat].push_back(one ? std::optional(one->values.at(metric_)) : std::nullopt);
  if (design_ == Design::kFreshSamples && values_.size() > 1) return;  // No row comes again.
  Sums& sums =
      std::ranges::count(values_[repeat], std::optional<double>()) == 0 ? complete_ : partial_;
  sums.times.resize(groups_.size());
  for (auto* table : {&sums.by_model, &sums.squares})
    table->resize(scored.size(), std::vector<double>(groups_.size()));
  const int64_t* const index = rows.defined() ? rows.const_data_ptr<int64_t>() : nullptr;
  for (size_t i = 0; i < scored.back()->by_row.size(); ++i) {
    const size_t row = index != nullptr ? index[i] : i;
    ++sums.times[row];
    // Less the repeat's own value, whose variance is counted apart.
    for (size_t m = 0; m < scored.size(); ++m) {
      if (!scored[m]) continue;
      const double value = scored[m]->by_row[i] - *values_[repeat][m];
      sums.by_model[m][row] += std::rint(kGrain * value);
      sums.squares[m][row] += std::rint(kGrain * value * value);
    }
  }
}

double Scoreboard::within_row_share(size_t m) const {
  double within = 0;
  double all = 0;
  for (const Sums* sums : {&complete_, &partial_}) {
    for (size_t row = 0; row < sums->times.size(); ++row) {
      const double times = sums->times[row];
      if (times < 2) continue;
      within += sums->squares[m][row] - std::pow(sums->by_model[m][row], 2) / (times * kGrain);
      all += sums->squares[m][row] * (times - 1) / times;
    }
  }
  return all > 0 ? within / all : 0;
}

Scoreboard::Variance Scoreboard::test_row_variance(size_t a, size_t b, bool only_complete) const {
  std::vector<std::optional<double>> by_group(groups_.size());
  double rows = 0;
  for (size_t row = 0; row < groups_.size(); ++row) {
    double times = 0;
    double sum = 0;
    for (const Sums* sums : {&complete_, &partial_}) {
      if (sums->times.empty() || (only_complete && sums == &partial_)) continue;
      times += sums->times[row];
      sum += sums->by_model[a][row] - sums->by_model[b][row];
    }
    if (times == 0) continue;
    ++rows;
    by_group[groups_[row]] = by_group[groups_[row]].value_or(0) + sum / times / kGrain;
  }
  double groups = 0;
  double squares = 0;
  double fourth_powers = 0;
  for (const std::optional<double>& sum : by_group) {
    if (!sum) continue;
    ++groups;
    squares += std::pow(*sum, 2);
    fourth_powers += std::pow(*sum, 4);
  }
  if (groups < 2) return {0, 0};
  // Where a few rows hold most of the variance, as with a rare class, it is known less well than
  // their number suggests. Satterthwaite's (1946) degrees of freedom are 2·mean² / variance of a
  // sum.
  const double spread = fourth_powers - squares * squares / groups;
  const double freedom = spread > 0 ? 2 * squares * squares / spread : groups - 1;
  return {squares / (rows * rows) * groups / (groups - 1), std::clamp(freedom, 1.0, groups - 1)};
}

double Scoreboard::training_ratio(size_t a, size_t b) const {
  const double instability =
      std::min(1.0, within_row_share(a) * within_row_share(b) / (kUnstable * kUnstable));
  return tested_per_trained_ * (is_optimized(metric_) ? 1 + 2 * instability : 3);
}

Difference Scoreboard::difference(size_t a, size_t b, double tests, bool steady) const {
  std::vector<double> gains;
  for (const auto& repeat : values_) {
    if (repeat[a] && repeat[b]) gains.push_back(sign_ * (*repeat[a] - *repeat[b]));
  }
  Estimate estimate = Estimate::student(gains);  // term 1
  const double pseudo_row = row_weight_ * row_weight_;
  if (design_ == Design::kFreshSamples && values_.size() > 1) {
    // Each repeat has rows of its own, so term 1 holds terms 2 and 3.
    if (gains.size() > 1)
      estimate = estimate.with_variance(pseudo_row, static_cast<double>(groups_.size()));
  } else if (gains.size() > 1 || steady) {
    const Variance tested = test_row_variance(a, b, gains.size() < values_.size());
    const double inflation = 1 + training_ratio(a, b);
    estimate = estimate.with_variance(
        inflation * tested.value + (is_optimized(metric_) ? 1 : inflation) * pseudo_row,
        tested.degrees_of_freedom);
  }
  const double p_value = std::min(1.0, tests * estimate.p_value());
  return {.mean = estimate.mean(),
          .interval = estimate.interval(),
          .joint_interval = estimate.interval(1 - (1 - kConfidence) / tests),
          .p_value = p_value,
          .significant = p_value < 1 - kConfidence,
          .wins = std::ranges::count_if(
              gains, [](double gain) { return gain > 0; }),
          .ties = std::ranges::count(gains, 0.0),
          .losses = std::ranges::count_if(gains, [](double gain) { return gain < 0; })};
}

}  // namespace perceptron::study
