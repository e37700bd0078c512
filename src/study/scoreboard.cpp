#include "study/scoreboard.h"

#include <ATen/ATen.h>

#include <cmath>

namespace perceptron::study {
namespace {

/// Rows' values are rounded to multiples of 1 / this, so that their sums are exact in any order.
constexpr double kGrain = 1 << 20;

/// The instability of a plain perceptron on noisy rows. Lower gives wider intervals.
constexpr double kUnstable = 0.6;

double worth_of_one_row(Metric metric, const at::Tensor& y) {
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
      one_row_(worth_of_one_row(comparison.metric, y)),
      values_(comparison.repeats) {
  const at::Tensor own =
      groups.defined() ? std::get<1>(at::_unique(groups, true, true)) : at::arange(y.numel());
  groups_.assign(own.const_data_ptr<int64_t>(), own.const_data_ptr<int64_t>() + own.numel());
  if (design_ != Design::kSplits)
    tested_per_trained_ =
        static_cast<double>(y.numel()) / static_cast<double>(comparison.train_rows);
  if (design_ == Design::kFreshSamples) one_row_ /= static_cast<double>(comparison.repeats);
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

double Scoreboard::instability(size_t m) const {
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

std::pair<double, double> Scoreboard::row_variance(size_t a, size_t b, bool only_complete) const {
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
  for (const std::optional<double>& sum : by_group) {
    if (!sum) continue;
    ++groups;
    squares += *sum * *sum;
  }
  if (groups < 2) return {0, 0};
  return {squares / (rows * rows) * groups / (groups - 1), groups - 1};
}

Difference Scoreboard::difference(size_t a, size_t b, double tests, bool steady) const {
  std::vector<double> gains;
  for (const auto& repeat : values_) {
    if (repeat[a] && repeat[b]) gains.push_back(sign_ * (*repeat[a] - *repeat[b]));
  }
  Estimate estimate = Estimate::student(gains);
  // One more row that went either way, so that a few disagreements do not pass for certainty.
  const double doubt = one_row_ * one_row_;
  if (design_ == Design::kFreshSamples && values_.size() > 1) {
    if (gains.size() > 1)
      estimate = estimate.with_variance(doubt, static_cast<double>(groups_.size()));
  } else if (gains.size() > 1 || steady) {
    const auto [variance, freedom] = row_variance(a, b, gains.size() < values_.size());
    // A row's part in training can move a result as much as its part in testing, which makes twice
    // the deviation, or 1 + 3 times the variance. It moves a stable model less on what that model
    // itself optimizes.
    const bool optimized = metric_ == Metric::kAccuracy || metric_ == Metric::kLogLoss;
    const double unstable =
        std::min(1.0, instability(a) * instability(b) / (kUnstable * kUnstable));
    const double training = tested_per_trained_ * (optimized ? 1 + 2 * unstable : 3);
    estimate = estimate.with_variance(
        (1 + training) * variance + (optimized ? 1 : 1 + training) * doubt, freedom);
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
