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

TEST(Estimate, TheBootstrapNearsTheNormalIntervalAndDoubtsAFewRows) {
  std::vector<double> rows(10'000);
  std::fill_n(rows.begin(), 3, 1);
  EXPECT_GT(Estimate::bootstrap(rows, 0).p_value(), 0.05);  // The sign test gives 0.25.
  std::fill_n(rows.begin(), 600, 1);
  std::fill_n(rows.rbegin(), 400, -1);
  EXPECT_NEAR(Estimate::bootstrap(rows, 0).interval().low, 0.02 - 1.96 * std::sqrt(0.0996 / 10'000),
              4e-4);
}

TEST(Estimate, EqualDifferencesAreOnlyAsSureAsTheirRows) {
  const std::vector<double> equal(200, 0.25);
  EXPECT_GT(Estimate::paired(equal, 3.0 / 7, 6).p_value(), 0.05);
  EXPECT_LT(Estimate::paired(equal, 3.0 / 7, 6).interval().low, 0);
  EXPECT_LT(Estimate::paired(equal, 3.0 / 7, 100).p_value(), 0.001);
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

TEST(Holm, StepsDownAndItsIntervalsAgreeWithItsVerdicts) {
  const auto shifted = [](double by) {
    return Estimate::student(std::vector{1 + by, 2 + by, 3 + by, 4 + by, 5 + by});
  };
  const std::vector estimates{shifted(0), shifted(-3), shifted(7), shifted(-0.9)};
  const std::vector<HolmResult> results = holm(estimates);
  EXPECT_NEAR(results[0].p_value, 3 * 0.0132356, 1e-5);
  EXPECT_LT(estimates[3].p_value(), 0.05);  // significant alone, but not as one of these
  for (size_t i = 0; i < results.size(); ++i) {
    EXPECT_EQ(results[i].significant, i == 0 || i == 2);
    EXPECT_EQ(results[i].significant, results[i].interval.low > 0);
  }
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
      if (verdict(comparison).find("cannot tell the other models") == std::string::npos) ++winners;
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

TEST(Train, TuningRaisesCWhereTheDefaultCannotReachTheRows) {
  const Dataset teacher = make_teacher(300, 0, {.features = 2, .gap = 0.5});
  const at::Tensor rows =
      at::cat({torch::arange(0, 300, 2), torch::arange(1, 100, 2)});  // three to one
  const Dataset data = Dataset::from_tensors(teacher.x * 0.01, teacher.y).select(rows);
  EXPECT_DOUBLE_EQ(train(data, "svm", {.scaling = Scaling::kNone}).result.train_accuracy, 0.75);
  const ModelResult tuned = train(data, "svm", {.scaling = Scaling::kNone, .tune = true}).result;
  EXPECT_GT(tuned.C, 1);
  EXPECT_GT(tuned.train_accuracy, 0.95);
}

// With nothing to learn from, balanced classes have even odds.
TEST(Train, BalancedClassesWeighTheSame) {
  const Dataset data = Dataset::from_tensors(torch::zeros({40, 1}), torch::arange(40) < 4);
  for (const char* model : {"logistic", "logistic-sgd"}) {
    EXPECT_NEAR(train(data, model, {.balanced = true}).result.linear()->bias.item<double>(), 0,
                0.02);
    EXPECT_NEAR(train(data, model).result.linear()->bias.item<double>(), std::log(4.0 / 36), 0.02);
  }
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

TEST(Figure, ComesInThreeFormatsAndKeepsAClassNameAsText) {
  Dataset data = builtin_sample();
  data.schema.classes[0] = "<b>&\"";
  const Figure figure = comparison_figure(compare(data, {.repeats = 1}));
  EXPECT_THAT(render(figure, ImageFormat::kPng), testing::StartsWith("\x89PNG"));
  EXPECT_THAT(render(figure, ImageFormat::kPdf), testing::StartsWith("%PDF"));
  EXPECT_THAT(render(figure, ImageFormat::kSvg), testing::HasSubstr("class &#60;b&#62;&#38;&#34;"));
}

TEST(Figure, ANonlinearBoundaryLiesWhereTheScoreIsZero) {
  const Dataset data = make_circles(200, 0);
  const auto model = in_double(KernelPerceptron(2));
  model.ptr()->fit(data.x, data.y);
  Panel panel = plane(data.x, "");
  add_boundary(panel, *model, {}, "");
  ASSERT_GT(panel.marks[0].points.size(), 100);
  for (const auto [x, y] : panel.marks[0].points) {
    ASSERT_NEAR(model->decision_function(torch::tensor({x, y}, torch::kDouble)).item<double>(), 0,
                0.01);
  }
}

}  // namespace
}  // namespace perceptron
