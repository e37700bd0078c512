#include "study/ranking.h"

#include <ATen/ATen.h>

#include <boost/sort/pdqsort/pdqsort.hpp>
#include <cmath>

#include "support/parallel.h"

namespace perceptron {
namespace study {
namespace {

double precision_at(const Cut& cut) {
  return static_cast<double>(cut.true_positives) /
         static_cast<double>(cut.true_positives + cut.false_positives);
}

}  // namespace

Ranking::Ranking(const at::Tensor& scores, const at::Tensor& is_positive)
    : scores_(scores.to(at::kCPU, at::kDouble).contiguous()),
      is_positive_(is_positive.to(at::kCPU, at::kBool).contiguous()) {
  add(scores_, is_positive_);
  sort();
}

void Ranking::add(const at::Tensor& scores, const at::Tensor& is_positive) {
  const int64_t rows = scores.numel();
  TORCH_CHECK_VALUE(rows == is_positive.numel() && rows > 0 && !scores.isnan().any().item<bool>(),
                    "A ranking needs one score that is not NaN for each label, but got ", rows,
                    " for ", is_positive.numel(), ".");
  const at::Tensor values = scores.to(at::kCPU, at::kDouble).contiguous();
  const at::Tensor sides = is_positive.to(at::kCPU, at::kBool).contiguous();
  const double* const value = values.const_data_ptr<double>();
  const bool* const side = sides.const_data_ptr<bool>();
  for (int64_t i = 0; i < rows; ++i) sorted_[side[i] ? 1 : 0].push_back(value[i]);
}

void Ranking::sort() {
  parallel_for(2, [&](int64_t side) {
    boost::sort::pdqsort_branchless(sorted_[side].begin(), sorted_[side].end(), std::greater());
  });
  negatives_ = static_cast<double>(sorted_[0].size());
  positives_ = static_cast<double>(sorted_[1].size());
}

template <class Visit>
void Ranking::for_cuts(const Visit& visit) const {
  const auto at = [&](int side, int64_t i) {
    return i < std::ssize(sorted_[side]) ? sorted_[side][i] : NAN;
  };
  const int64_t rows = std::ssize(sorted_[0]) + std::ssize(sorted_[1]);
  for (Cut cut; cut.true_positives + cut.false_positives < rows;) {
    const Cut above = cut;
    cut.score = std::fmax(at(0, cut.false_positives), at(1, cut.true_positives));
    while (at(0, cut.false_positives) == cut.score) ++cut.false_positives;
    while (at(1, cut.true_positives) == cut.score) ++cut.true_positives;
    visit(above, cut);
  }
}

std::vector<Cut> Ranking::cuts() const {
  std::vector<Cut> all;
  for_cuts([&](const Cut& /*above*/, const Cut& cut) { all.push_back(cut); });
  return all;
}

double Ranking::auc() const {
  double twice = 0;
  for_cuts([&](const Cut& above, const Cut& cut) {
    twice += static_cast<double>(cut.false_positives - above.false_positives) *
             static_cast<double>(cut.true_positives + above.true_positives);
  });
  return twice / (2 * positives_ * negatives_);
}

double Ranking::average_precision() const {
  double sum = 0;
  for_cuts([&](const Cut& above, const Cut& cut) {
    sum += static_cast<double>(cut.true_positives - above.true_positives) * precision_at(cut);
  });
  return sum / positives_;
}

std::vector<double> Ranking::by_row(const std::vector<Cut>& all,
                                    const std::vector<std::array<double, 2>>& values) const {
  std::vector<double> rows(scores_.numel());
  const double* score = scores_.const_data_ptr<double>();
  const bool* positive = is_positive_.const_data_ptr<bool>();
  for (double& row : rows)
    row = values[std::ranges::lower_bound(all, *score++, std::greater(), &Cut::score) - all.begin()]
                [*positive++ ? 1 : 0];
  return rows;
}

// A row's placement is the fraction of the other class that it is on the right side of (DeLong,
// DeLong and Clarke-Pearson, 1988). The mean placement of either class is the AUC.
Measured Ranking::auc_by_row() const {
  const double area = auc();
  const double rows = positives_ + negatives_;
  std::vector<std::array<double, 2>> parts;
  for_cuts([&](const Cut& above, const Cut& cut) {
    const double negative =
        static_cast<double>(above.true_positives + cut.true_positives) / (2 * positives_);
    const double positive =
        1 - static_cast<double>(above.false_positives + cut.false_positives) / (2 * negatives_);
    parts.push_back({area + rows / negatives_ * (negative - area),
                     area + rows / positives_ * (positive - area)});
  });
  return {area, by_row(cuts(), parts)};
}

// A positive row brings its own precision. Any row also moves that of each positive row at or below
// it, by (1 or 0 − that precision) / the rows called positive there.
Measured Ranking::average_precision_by_row() const {
  const double mean = average_precision();
  const double weight = (positives_ + negatives_) / positives_;
  const std::vector<Cut> all = cuts();
  std::vector<std::array<double, 2>> parts(all.size());
  std::array<double, 2> moved{};
  for (int64_t c = std::ssize(all) - 1; c >= 0; --c) {
    const double precision = precision_at(all[c]);
    const double fraction =
        static_cast<double>(all[c].true_positives - (c > 0 ? all[c - 1].true_positives : 0)) /
        static_cast<double>(all[c].true_positives + all[c].false_positives);
    moved = {moved[0] - fraction * precision, moved[1] + fraction * (1 - precision)};
    parts[c] = {mean + weight * moved[0], mean + weight * (moved[1] + precision - mean)};
  }
  return {mean, by_row(all, parts)};
}

at::Tensor is_ranked_class(const at::Tensor& scores, const at::Tensor& actual, int64_t k) {
  return actual == (scores.size(1) == 1 ? 1 : k);
}

void check_paired(const at::Tensor& predicted, const at::Tensor& actual) {
  TORCH_CHECK_VALUE(predicted.sizes() == actual.sizes() && actual.numel() > 0,
                    "Predicted and actual classes must have one shape and not be empty, but got ",
                    predicted.sizes(), " and ", actual.sizes(), ".");
}

}  // namespace study

std::vector<Cut> cuts(const at::Tensor& scores, const at::Tensor& is_positive) {
  return study::Ranking(scores, is_positive).cuts();
}

}  // namespace perceptron
