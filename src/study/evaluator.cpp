#include <ATen/ATen.h>

#include <cmath>

#include "perceptron/decision.h"
#include "study/ranking.h"

namespace perceptron {
namespace {

/// Bounds the memory of the probabilities and other temporaries.
constexpr int64_t kEvaluatedRows = 1 << 16;

/// [actual, predicted]
at::Tensor confusion_of(const at::Tensor& predicted, const at::Tensor& actual, int64_t classes) {
  study::check_paired(predicted, actual);
  return at::bincount(at::add(predicted, actual, classes).flatten().cpu(), {}, classes * classes)
      .view({classes, classes});
}

std::optional<double> ratio(int64_t part, int64_t whole) {
  if (whole == 0) return {};
  return static_cast<double>(part) / static_cast<double>(whole);
}

Evaluation from_confusion(const at::Tensor& table, const std::vector<std::string>& classes) {
  Evaluation result{.rows = table.sum().item<int64_t>()};
  TORCH_CHECK_VALUE(result.rows > 0, "There are no rows to evaluate.");
  result.accuracy = table.trace().item<double>() / static_cast<double>(result.rows);
  const int64_t count = std::ssize(classes);
  int64_t present = 0;
  for (int64_t k = 0; k < count; ++k) {
    const int64_t* const row = table.const_data_ptr<int64_t>() + k * count;
    const auto rows = table[k].sum().item<int64_t>();
    const auto called = table.select(1, k).sum().item<int64_t>();
    result.confusion.emplace_back(row, row + count);
    result.classes.push_back({classes[k], rows, ratio(row[k], called), ratio(row[k], rows),
                              ratio(2 * row[k], rows + called)});
    result.balanced_accuracy += result.classes.back().recall.value_or(0);
    if (rows > 0) ++present;
  }
  result.balanced_accuracy /= static_cast<double>(present);
  return result;
}

}  // namespace

struct Evaluator::Totals {
  Decision decision;
  std::vector<std::string> classes;
  at::Tensor confusion = at::zeros({std::ssize(classes), std::ssize(classes)}, at::kLong);
  double log_loss = 0;
  std::vector<study::Ranking> rankings;  // by output
};

Evaluator::Evaluator(Decision decision, std::vector<std::string> classes)
    : totals_(new Totals{std::move(decision), std::move(classes)}) {}

Evaluator::~Evaluator() = default;

void Evaluator::add(const at::Tensor& scores, const at::Tensor& actual) {
  Totals& sum = *totals_;
  TORCH_CHECK_VALUE(scores.dim() == 2 && scores.size(0) == actual.numel(), "Scores of shape ",
                    scores.sizes(), " do not go with ", actual.numel(), " labels.");
  sum.rankings.resize(scores.size(1));
  for (int64_t first = 0; first < actual.numel(); first += kEvaluatedRows) {
    const Answers answers = sum.decision.answers(scores.slice(0, first, first + kEvaluatedRows));
    const at::Tensor y = actual.slice(0, first, first + kEvaluatedRows);
    sum.confusion += confusion_of(answers.predicted, y, std::ssize(sum.classes));
    if (sum.decision.gives_probabilities)
      sum.log_loss += measure(Metric::kLogLoss, answers, y).value * static_cast<double>(y.numel());
    for (int64_t k = 0; k < scores.size(1); ++k)
      sum.rankings[k].add(answers.scores.select(1, k), study::is_ranked_class(scores, y, k));
  }
}

Evaluation Evaluator::result() {
  Evaluation result = from_confusion(totals_->confusion, totals_->classes);
  if (totals_->decision.gives_probabilities)
    result.log_loss = totals_->log_loss / static_cast<double>(result.rows);
  double ranked = 0;
  for (study::Ranking& ranking : totals_->rankings) {
    if (!ranking.has_both_classes()) continue;
    ranking.sort();
    ++ranked;  // a running mean
    result.auc = std::lerp(result.auc.value_or(0), ranking.auc(), 1 / ranked);
    result.average_precision =
        std::lerp(result.average_precision.value_or(0), ranking.average_precision(), 1 / ranked);
  }
  return result;
}

Evaluation evaluate(const Decision& decision, const at::Tensor& scores, const at::Tensor& actual,
                    const std::vector<std::string>& classes) {
  Evaluator evaluator(decision, classes);
  evaluator.add(scores, actual);
  return evaluator.result();
}

Evaluation evaluate(const at::Tensor& predicted, const at::Tensor& actual,
                    const std::vector<std::string>& classes) {
  return from_confusion(confusion_of(predicted, actual, std::ssize(classes)), classes);
}

}  // namespace perceptron
