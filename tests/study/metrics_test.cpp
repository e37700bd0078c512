#include "reading.h"

namespace perceptron {
namespace {

TEST(Evaluate, MatchesAHandCount) {
  const Evaluation result =
      evaluate(torch::tensor({0, 0, 1, 1, 0}), torch::tensor({0, 0, 0, 1, 2}), {"a", "b", "c"});
  EXPECT_DOUBLE_EQ(result.accuracy, 0.6);
  EXPECT_DOUBLE_EQ(result.balanced_accuracy, (2.0 / 3 + 1 + 0) / 3);
  EXPECT_EQ(result.classes[1].precision, 0.5);
  EXPECT_EQ(result.classes[1].f1, 2.0 / 3);
  EXPECT_EQ(result.classes[2].precision, std::nullopt);
  EXPECT_EQ(result.confusion[0], (std::vector<int64_t>{2, 1, 0}));
}

Answers answers_from(const at::Tensor& scores) {
  return Decision{.gives_probabilities = true}.answers(scores.to(at::kDouble));
}

// Of the 9 pairs, the positive row wins 3 + 2 + 1 and ties 1 + 1. The precisions at the positive
// rows' scores are 1/1, 2/3 and 3/5.
TEST(Evaluate, RanksTiedScoresAsAHandCountDoes) {
  const at::Tensor y = torch::tensor({1, 1, 0, 0, 1, 0});
  const at::Tensor scores = torch::tensor({2, 1, 1, -1, -1, -2}).unsqueeze(1);
  const Answers answers = answers_from(scores);
  const Evaluation result = evaluate({.gives_probabilities = true}, scores, y, {"no", "yes"});
  EXPECT_DOUBLE_EQ(*result.auc, 7.0 / 9);
  EXPECT_DOUBLE_EQ(*result.average_precision, (1 + 2.0 / 3 + 3.0 / 5) / 3);
  const auto loss = [](double signed_score) { return std::log1p(std::exp(-signed_score)); };
  EXPECT_NEAR(*result.log_loss, (loss(2) + loss(1) + loss(-1)) / 3, 1e-12);
  EXPECT_DOUBLE_EQ(measure(Metric::kF1, answers, y).value, 2.0 / 3);
  EXPECT_EQ(evaluate(Decision(), torch::zeros({6, 1}), y, {"no", "yes"}).auc, 0.5);
  EXPECT_EQ(evaluate(Decision(), scores, torch::ones_like(y), {"no", "yes"}).auc, std::nullopt);
}

// In 500 copies of n rows, one more copy of a row moves a metric by its influence / (500·n + 1).
RC_GTEST_PROP(Measure, GivesEachRowItsInfluence, (uint8_t seed, bool binary)) {
  torch::manual_seed(seed);
  const at::Tensor y = torch::arange(12).remainder(binary ? 2 : 3).index({torch::randperm(12)});
  const at::Tensor scores = torch::randint(-2, 3, {12, binary ? 1 : 3});
  const at::Tensor rows = at::cat({torch::arange(12).repeat(500), torch::tensor({seed % 12})});
  const auto metric = static_cast<Metric>(seed % names_of(Metric()).size());
  const Measured own = measure(metric, answers_from(scores), y);
  const double moved = measure(metric, answers_from(scores.index({rows})), y.index({rows})).value;
  RC_ASSERT(std::abs(6001 * (moved - own.value) - (own.by_row[seed % 12] - own.value)) < 0.01);
}

TEST(Evaluate, ReachesTheReferenceScoresOnRareClasses) {
  NEEDS_PUBLIC_DATA();
  for (const auto& [file, auc, precision, f1] :
       {std::tuple{"tables/Telco-Customer-Churn.csv", 0.845, 0.657, 0.633},
        {"tables/mammography.csv", 0.921, 0.621, 0.611}}) {
    const Dataset data = read_dataset(public_file(file));
    const auto mean = [&](const char* model, Metric metric) {
      return compare(data, {.models = {model}, .repeats = 30, .train = {.metric = metric}})
          .models[0]
          .score.mean();
    };
    EXPECT_NEAR(mean("logistic", Metric::kAuc), auc, 0.02) << file;
    EXPECT_NEAR(mean("logistic", Metric::kAveragePrecision), precision, 0.02) << file;
    EXPECT_NEAR(mean("logistic:threshold=auto", Metric::kF1), f1, 0.02) << file;
  }
}

// Of the 2 × 2 pairs of a positive and a negative row, three are in order.
TEST(Evaluator, RanksRowsAcrossItsParts) {
  Evaluator evaluator({.gives_probabilities = true}, {"no", "yes"});
  evaluator.add(torch::tensor({{3.0}, {-1.0}}), torch::tensor({1, 1}));
  evaluator.add(torch::tensor({{0.0}, {-2.0}}), torch::tensor({0, 0}));
  const Evaluation found = evaluator.result();
  EXPECT_EQ(found.accuracy, 0.5);
  EXPECT_EQ(found.auc, 0.75);
  const auto loss = [](double margin) { return std::log1p(std::exp(-margin)); };
  EXPECT_NEAR(found.log_loss.value_or(0), (loss(3) + loss(-1) + loss(0) + loss(2)) / 4, 1e-9);
}

}  // namespace
}  // namespace perceptron
