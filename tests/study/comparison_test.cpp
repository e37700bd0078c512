#include <perceptron/perceptron.h>

#include <regex>

#include "tensors.h"

namespace perceptron {
namespace {

// Mean 3, variance 2.5, and Student's t with 4 degrees of freedom is 2.776445 at 97.5%.
TEST(Estimate, WidensStudentsIntervalForOverlappingSplits) {
  const std::vector<double> sample{1, 2, 3, 4, 5};
  EXPECT_NEAR(Estimate::student(sample).interval().high, 3 + 2.776445 * std::sqrt(2.5 / 5), 1e-5);
  EXPECT_NEAR(Estimate::student(sample, 3.0 / 7).interval().low,
              3 - 2.776445 * std::sqrt(2.5 * (1.0 / 5 + 3.0 / 7)), 1e-5);
  EXPECT_NEAR(Estimate::student(sample).p_value(), 0.0132356, 1e-6);  // scipy's ttest_1samp
}

// Two equal variances with 4 degrees of freedom each have 8, where t is 2.306004 at 97.5%.
TEST(Estimate, JoinsVariancesAsWelchAndSatterthwaiteDo) {
  const Estimate joined =
      Estimate::student(std::vector<double>{1, 2, 3, 4, 5}).with_variance(0.5, 4);
  EXPECT_NEAR(joined.interval().high, 3 + 2.306004, 1e-5);
}

TEST(Train, GivesTheSameModelAtAnyThreadCount) {
  torch::manual_seed(0);
  const Dataset data =
      Dataset::from_tensors(torch::randn({40'000, 2}), torch::randint(0, 3, {40'000}));
  const int threads = at::get_num_threads();
  for (const char* model : {"averaged", "logistic-sgd", "logistic", "svm"}) {
    const auto weights = [&](int count) {
      at::set_num_threads(count);
      return values(train(data, model, {.epochs = 2}).result.linear()->weight);
    };
    EXPECT_EQ(weights(1), weights(2)) << model;
  }
  at::set_num_threads(threads);
}

TEST(Split, HoldsOutThirtyPercentOfEachClassButNeverItsLastRow) {
  const at::Tensor y = torch::tensor({0, 1, 2}).repeat_interleave(torch::tensor({50, 10, 1}));
  const Split split = stratified_split(y);
  EXPECT_THAT(values(y.index({split.test}).bincount({}, 3)), are({15, 3, 0}));
  EXPECT_TRUE(at::cat({split.train, split.test}).bincount().equal(at::ones({61}, at::kLong)));
  std::vector<at::Tensor> tests;
  for (const Split& fold : stratified_folds(y, 5)) tests.push_back(fold.test);
  EXPECT_TRUE(at::cat(tests).bincount().equal(at::ones({61}, at::kLong)));
}

RC_GTEST_PROP(Split, NeverPartsAGroup, (uint8_t seed)) {
  torch::manual_seed(seed);
  const at::Tensor y = torch::randint(3, {60});
  const at::Tensor groups = 7 * torch::randint(20, {60});
  std::vector<Split> splits = stratified_folds(y, 4, seed, groups);
  splits.push_back(stratified_split(y, 0.3, seed, 0, groups));
  for (const auto& [train, test] : splits) {
    RC_ASSERT(test.numel() > 0 && train.numel() + test.numel() == 60);
    RC_ASSERT(!at::isin(groups.index({test}), groups.index({train})).any().item<bool>());
  }
}

TEST(Split, HoldsOutEachOfAFewUnevenGroupsInTurn) {
  const at::Tensor groups = torch::arange(3).repeat_interleave(torch::tensor({70, 20, 10}));
  for (const at::Tensor& y : {torch::arange(100).remainder(2), groups}) {
    std::vector<at::Tensor> tested(20);
    for (int64_t repeat = 0; repeat < 20; ++repeat)
      tested[repeat] = stratified_split(y, 0.3, 0, repeat, groups).test;
    EXPECT_EQ(std::get<0>(at::_unique(at::cat(tested))).numel(), 100);
  }
}

TEST(BuiltinSample, IsTheGeneratorsFirstSeedToTwoDecimals) {
  const Dataset sample = builtin_sample();
  EXPECT_THAT(values(sample.x), are(values(make_blobs(100, 0).x), 0.005));
  EXPECT_EQ(separability(sample.x, sample.y).answer, Separable::kYes);
}

// An independent simulation gave these errors for 70 separable rows of such blobs.
TEST(Compare, TheBuiltinStudyFindsTheTrueErrors) {
  const Comparison comparison =
      compare_builtin({.models = {"perceptron", "max-margin", "svm", "logistic"}, .repeats = 500});
  const std::vector errors{0.026, 0.025, 0.020, 0.019};
  for (size_t m = 0; m < errors.size(); ++m)
    EXPECT_NEAR(1 - comparison.models[m].test_accuracy.mean(), errors[m], 0.002);
}

TEST(Compare, GivesTheSameResultAtAnyThreadCount) {
  const Dataset data = make_teacher(6000, 0, {.features = 40, .gap = 0});
  const int threads = at::get_num_threads();
  const auto run = [&](int count, int64_t repeats) {
    at::set_num_threads(count);
    const std::string json = to_json(compare(data, {.repeats = repeats, .train = {.epochs = 5}}));
    return std::regex_replace(json, std::regex("\"fit_seconds.*"), "");
  };
  EXPECT_EQ(run(1, 4), run(3, 4));
  EXPECT_EQ(run(1, 1), run(3, 1));
  at::set_num_threads(threads);
}

TEST(Compare, OnShuffledLabelsFindsChanceAndSeldomAWinner) {
  torch::manual_seed(0);
  for (const bool tune : {false, true}) {
    const int datasets = tune ? 20 : 60;
    int winners = 0;
    std::vector<double> sums(3);
    for (int i = 0; i < datasets; ++i) {
      const Dataset data =
          Dataset::from_tensors(torch::randn({100, 5}), torch::randperm(100).remainder(2));
      const Comparison comparison = compare(data, {.models = {"perceptron", "averaged", "svm"},
                                                   .repeats = 20,
                                                   .train = {.epochs = 20, .tune = tune}});
      for (size_t m = 0; m < sums.size(); ++m) sums[m] += comparison.models[m].test_accuracy.mean();
      if (!verdict(comparison).contains("No model is clearly best")) ++winners;
    }
    EXPECT_LE(winners, datasets / 20);
    for (const double sum : sums) EXPECT_NEAR(sum / datasets, 0.5, 0.04);
  }
}

TEST(Compare, TakesAModelThatExistsOnSomeSplitsOnThoseAndSaysSo) {
  // The row at 3 spoils separability unless it is held out.
  const at::Tensor x =
      torch::tensor({1.0, 2.0, 4.0, 5.0, 6.0, 11.0, 12.0, 13.0, 14.0, 3.0}).unsqueeze(1);
  const Comparison comparison =
      compare(Dataset::from_tensors(x, torch::arange(10) >= 5), {.repeats = 50});
  EXPECT_EQ(comparison.separable, Separable::kNo);
  EXPECT_THAT(comparison.separable_repeats, testing::AllOf(testing::Gt(5), testing::Lt(45)));
  EXPECT_EQ(std::ssize(comparison.models.back().test_accuracies), comparison.separable_repeats);
  EXPECT_THAT(std::regex_replace(to_text(comparison), std::regex("\n"), " "),
              testing::HasSubstr("where it exists"));
  EXPECT_THAT(verdict(comparison), testing::HasSubstr("kernel or multilayer"));
}

TEST(Nonlinear, ModelsPassNinetySevenPercentOnMoonsAndCircles) {
  for (const char* model : {"kernel", "multilayer"}) {
    for (const auto make : {make_moons, make_circles}) {
      const Dataset test = make(2000, 1, 0.08);
      EXPECT_GT(accuracy(train(make(300, 0, 0.08), model).pipeline.predict(test), test.y), 0.97)
          << model;
    }
  }
}

}  // namespace
}  // namespace perceptron
