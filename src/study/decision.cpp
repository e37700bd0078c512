#include "study/decision.h"

#include <ATen/ATen.h>

#include <cmath>

#include "perceptron/classifier.h"
#include "study/ranking.h"

namespace perceptron {

double Decision::level() const {
  if (!gives_probabilities || offsets.size() > 2) return threshold;
  return probabilities(at::full({1, 1}, threshold, at::kDouble))[0][1].item<double>();
}

at::Tensor Decision::classes(const at::Tensor& scores) const {
  return classes_from_scores(threshold == 0 ? scores : scores - threshold);
}

at::Tensor Decision::probabilities(const at::Tensor& scores) const {
  const at::Tensor own = probabilities_from_scores(scores.to(at::kDouble));
  return offsets.empty() ? own : (own.log() + at::tensor(offsets, own.options())).softmax(-1);
}

Answers Decision::answers(const at::Tensor& scores) const {
  return {classes(scores), scores, gives_probabilities ? probabilities(scores) : at::Tensor()};
}

namespace study {

// It starts from the correction for a changed prior (King and Zeng, 2001), which is enough where
// the model is true, and goes on by iterative scaling.
std::vector<double> calibrating_offsets(const at::Tensor& scores, const at::Tensor& y) {
  constexpr int kMostRounds = 30;
  constexpr double kCloseEnough = 0.01;  // relative
  const at::Tensor own = Decision().probabilities(scores);
  const at::Tensor fractions =
      at::bincount(y, {}, own.size(1)).to(at::kDouble).clamp_min(0.5) / y.numel();
  at::Tensor odds = fractions.clone();
  for (int round = 0; round < kMostRounds; ++round) {
    const at::Tensor means = odds * own.t().mv(own.mv(odds).reciprocal()) / y.numel();
    const at::Tensor shortfall = (fractions / means).clamp(0.1, 10);
    if ((shortfall - 1).abs().max().item<double>() < kCloseEnough) break;
    odds *= shortfall;
  }
  odds.log_();
  return {odds.const_data_ptr<double>(), odds.const_data_ptr<double>() + odds.numel()};
}

double score_for(double probability, const Decision& decision) {
  const double shift = decision.offsets.empty() ? 0 : decision.offsets[1] - decision.offsets[0];
  return std::log(probability / (1 - probability)) - shift;
}

double best_threshold(const at::Tensor& scores, const at::Tensor& y, Metric metric) {
  const std::vector<Cut> all = cuts(scores, y);
  const auto positives = static_cast<double>(all.back().true_positives);
  const auto negatives = static_cast<double>(all.back().false_positives);
  const auto worth = [&](const Cut& cut) {
    const auto right = static_cast<double>(cut.true_positives);
    const auto wrong = static_cast<double>(cut.false_positives);
    return metric == Metric::kAccuracy           ? right - wrong
           : metric == Metric::kBalancedAccuracy ? right * negatives - wrong * positives
                                                 : right / (positives + right + wrong);
  };
  const auto best = std::ranges::max_element(all, {}, worth);
  if (worth(*best) < 0) return all.front().score + 1;  // It is best to call no row positive.
  return best + 1 == all.end() ? best->score - 1 : (best[0].score + best[1].score) / 2;
}

}  // namespace study
}  // namespace perceptron
