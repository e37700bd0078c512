#include "study/ranking.h"

#include <boost/sort/pdqsort/pdqsort.hpp>

namespace perceptron {
namespace study {

Ranking::Ranking(const at::Tensor& scores, const at::Tensor& is_positive) {
  const at::Tensor values = scores.to(at::kCPU, at::kDouble).contiguous();
  const at::Tensor marks = is_positive.to(at::kCPU, at::kBool).contiguous();
  TORCH_CHECK_VALUE(
      values.numel() == marks.numel() && values.numel() > 0 && !values.isnan().any().item<bool>(),
      "A ranking needs one score that is not NaN for each label, but got ", values.numel(), " for ",
      marks.numel(), ".");
  struct Row {
    double score;
    int64_t index;
  };
  std::vector<Row> rows(values.numel());
  const double* const value = values.const_data_ptr<double>();
  for (int64_t i = 0; i < std::ssize(rows); ++i) rows[i] = {value[i], i};
  boost::sort::pdqsort_branchless(rows.begin(), rows.end(),
                                  [](const Row& a, const Row& b) { return a.score > b.score; });

  const bool* const positive = marks.const_data_ptr<bool>();
  places_.resize(rows.size());
  Cut cut;
  for (const auto [score, row] : rows) {
    if (cuts_.empty() || score != cut.score) cuts_.emplace_back();
    cut.score = score;
    ++(positive[row] ? cut.true_positives : cut.false_positives);
    cuts_.back() = cut;
    places_[row] = 2 * (std::ssize(cuts_) - 1) + (positive[row] ? 1 : 0);
  }
  positives_ = static_cast<double>(cut.true_positives);
  negatives_ = static_cast<double>(cut.false_positives);
}

std::vector<double> Ranking::by_row(const std::vector<std::array<double, 2>>& values) const {
  std::vector<double> rows(places_.size());
  std::ranges::transform(places_, rows.begin(), [&](int64_t at) { return values[at / 2][at % 2]; });
  return rows;
}

// A row's placement is the fraction of the other class that it is on the right side of (DeLong,
// DeLong and Clarke-Pearson, 1988). The mean placement of either class is the AUC.
Measured Ranking::auc() const {
  std::vector<std::array<double, 2>> placements;
  double area = 0;
  Cut above;
  for (const Cut& cut : cuts_) {
    placements.push_back(
        {static_cast<double>(above.true_positives + cut.true_positives) / (2 * positives_),
         1 - static_cast<double>(above.false_positives + cut.false_positives) / (2 * negatives_)});
    area += placements.back()[1] * static_cast<double>(cut.true_positives - above.true_positives);
    above = cut;
  }
  area /= positives_;
  const double rows = positives_ + negatives_;
  for (auto& [negative, positive] : placements) {
    negative = area + rows / negatives_ * (negative - area);
    positive = area + rows / positives_ * (positive - area);
  }
  return {area, by_row(placements)};
}

// A positive row brings its own precision. Any row also moves that of each positive row at or below
// it, by (1 or 0 − that precision) / the rows called positive there.
Measured Ranking::average_precision() const {
  std::vector<std::array<double, 2>> parts(cuts_.size());
  std::array<double, 2> moved{};
  double mean = 0;
  for (int64_t c = std::ssize(cuts_) - 1; c >= 0; --c) {
    const Cut& cut = cuts_[c];
    const auto called = static_cast<double>(cut.true_positives + cut.false_positives);
    const double precision = static_cast<double>(cut.true_positives) / called;
    const auto here =
        static_cast<double>(cut.true_positives - (c > 0 ? cuts_[c - 1].true_positives : 0));
    mean += here * precision;
    moved = {moved[0] - here * precision / called, moved[1] + here * (1 - precision) / called};
    parts[c] = {moved[0], moved[1] + precision};
  }
  mean /= positives_;
  const double weight = (positives_ + negatives_) / positives_;
  for (auto& [negative, positive] : parts) {
    negative = mean + weight * negative;
    positive = mean + weight * (positive - mean);
  }
  return {mean, by_row(parts)};
}

}  // namespace study

std::vector<Cut> cuts(const at::Tensor& scores, const at::Tensor& is_positive) {
  return study::Ranking(scores, is_positive).cuts();
}

}  // namespace perceptron
