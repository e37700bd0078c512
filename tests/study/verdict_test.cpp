#include "reading.h"
#include "simulation.h"

namespace perceptron {
namespace {

using testing::HasSubstr;

// The bounds are the promised rates themselves. The intervals are conservative enough to keep them
// on this many tables.
TEST(Verdict, InSimulationSeldomStarsEqualsCoversTheTruthAndFindsARealGain) {
  const simulation::Rates rates = simulation::run({300, 10, 0.5, "perceptron"}, 100);
  EXPECT_LE(rates.false_stars, 5.5 / 100);
  EXPECT_GE(rates.coverage, 94.5 / 100);
  EXPECT_GE(rates.power, 0.8);
}

TEST(Verdict, StarsTheAverageOnNoisyTablesButNothingOnThePostsRows) {
  NEEDS_PUBLIC_DATA();
  for (const char* file : {"tables/bank.csv", "tables/Telco-Customer-Churn.csv"}) {
    const Comparison comparison = compare(read_dataset(public_file(file)));
    EXPECT_GT(comparison.models[1].difference->joint_interval.low, 0) << file;
    EXPECT_TRUE(comparison.baseline.behind->significant) << file;
  }
  EXPECT_THAT(verdict(compare(read_dataset(public_file("blog/perceptron_toydata.txt")))),
              testing::StartsWith("No model is clearly best"));
}

TEST(Verdict, WithATestSetAllowsForTheSeedAndTrustsNoSingleRun) {
  const simulation::Case noisy{.features = 4, .positives = 0.5};
  const Dataset known = simulation::noisy_rows(noisy, 5000, 0);
  const Dataset test = simulation::noisy_rows(noisy, 5000, 1);
  CompareOptions options{.models = {"logistic", "perceptron"}, .train = {.epochs = 3}};
  const Comparison comparison = compare(known, test, options);
  const Interval seeds = Estimate::student(comparison.models[1].test_accuracies).interval();
  const Interval gain = comparison.models[0].difference->interval;
  EXPECT_GT(gain.high - gain.low, 0.9 * (seeds.high - seeds.low));
  options.repeats = 1;
  EXPECT_THAT(verdict(compare(known, test, options)), HasSubstr("one run cannot show"));
  EXPECT_EQ(compare(known, test, {.models = {"logistic", "svm"}}).repeats, 1);
}

TEST(Verdict, CopiesOfRowsWithRandomLabelsEarnNothing) {
  torch::manual_seed(0);
  const at::Tensor rows = torch::arange(150).repeat(3);
  const at::Tensor x = torch::randn({150, 5});
  const at::Tensor y = torch::arange(150).remainder(2);
  for (const at::Tensor& layout : {x, x.to_sparse_csr()}) {
    const Dataset copied = Dataset::from_tensors(layout, y).select(rows);
    const Comparison comparison =
        compare(copied, {.models = {"perceptron", "kernel"}, .repeats = 10});
    EXPECT_NEAR(comparison.models[1].score.mean(), 0.5, 0.12);
    EXPECT_FALSE(comparison.models[1].difference->significant);
    EXPECT_THAT(verdict(comparison), HasSubstr("300 rows copy an earlier row"));
    EXPECT_EQ(compare(copied, copied.select(torch::arange(20)), {.models = {"svm"}}).copies, 20);
  }
}

TEST(Verdict, RepeatsOfAFewPossibleRowsAreSplitLikeAnyOthers) {
  const Dataset gate = Dataset::from_tensors(torch::tensor({{0, 0}, {0, 1}, {1, 0}, {1, 1}}),
                                             torch::tensor({0, 1, 1, 0}));
  const Comparison many =
      compare(gate.select(torch::arange(4).repeat(25)), {.models = {"kernel"}, .repeats = 5});
  EXPECT_EQ(many.models[0].score.mean(), 1);
  const Comparison few = compare(gate, {.models = {"perceptron", "kernel"}});
  EXPECT_EQ(few.design, Design::kWhole);
  EXPECT_FALSE(few.models[0].first->history.converged() || few.models[0].first->test_accuracy);
  EXPECT_THAT(verdict(few), HasSubstr("kernel gets every row right"));
}

TEST(Copies, ARowThatIsALargePartOfTheTableIsNoLeak) {
  torch::manual_seed(0);
  const at::Tensor rows = torch::randn({200, 40});
  const Copies copies = find_copies(at::cat({rows, torch::zeros({100, 40}), rows.slice(0, 0, 7)}));
  EXPECT_EQ(copies.rows, 99 + 7);
  EXPECT_EQ(copies.expected, 99);
  EXPECT_EQ(std::get<0>(at::_unique(copies.groups)).numel(), 300);
}

TEST(Verdict, AGroupColumnKeepsEachSubjectOnOneSide) {
  torch::manual_seed(0);
  const at::Tensor people = torch::randn({60, 3});
  std::string text = "a,b,c,y,who\n";
  for (int i = 0; i < 300; ++i) {
    const std::vector<double> row = values(people[i % 60] + 0.01 * torch::randn({3}));
    text += fmt::format("{},{},{},{},{}{}\n", row[0], row[1], row[2], i % 2, i < 150 ? "p" : "P",
                        i % 60);
  }
  const CompareOptions options{.models = {"kernel:gamma=30"}, .repeats = 10};
  EXPECT_GT(compare(read_text(text, {.ignore = {"who"}}), options).models[0].score.mean(), 0.9);
  const Comparison grouped = compare(read_text(text, {.group = "who"}), options);
  EXPECT_EQ(grouped.groups, 60);
  EXPECT_LT(grouped.models[0].score.mean(), 0.7);
}

TEST(Verdict, BalancedModelsAreComparedOnBalancedAccuracy) {
  const Dataset rare = simulation::noisy_rows({.features = 2, .positives = 0.02}, 2000, 0);
  const Comparison comparison =
      compare(rare, {.models = {"svm"}, .repeats = 5, .train = {.balanced = true}});
  EXPECT_EQ(comparison.baseline.score.mean(), 0.5);
  EXPECT_THAT(to_text(comparison), testing::ContainsRegex("model +balanced accuracy"));
  EXPECT_ERROR(compare(rare, {.models = {"svm"}, .train = {.metric = Metric::kLogLoss}}),
               "no probabilities");
}

TEST(Verdict, AClassOfOneRowIsNamedAndSpoilsNoInterval) {
  Dataset data = builtin_sample();
  data.y[0] = 2;
  data.schema.classes.emplace_back("lone");
  const Comparison comparison = compare(
      data,
      {.models = {"logistic"}, .repeats = 10, .train = {.metric = Metric::kBalancedAccuracy}});
  EXPECT_TRUE(comparison.baseline.behind->significant);
  EXPECT_THAT(verdict(comparison), HasSubstr("never tested: lone"));
}

TEST(Verdict, DoesNotTakeTooFewRepeatsForOverlap) {
  const Comparison once = compare(FreshSamples{generator_of(Generated::kCircles)},
                                  {.models = {"perceptron", "kernel"}, .repeats = 1});
  EXPECT_THAT(verdict(once), HasSubstr("too few to be sure"));
}

TEST(Verdict, TellsATrueGapFromLuck) {
  const CompareOptions options{.repeats = 5};
  EXPECT_THAT(verdict(compare(FreshSamples{generator_of(Generated::kGap)}, options)),
              HasSubstr("have a true gap"));
  EXPECT_THAT(verdict(compare_builtin(options)), HasSubstr("the gap is luck"));
}

TEST(Dataset, KnowsTheLineOfEachRow) {
  const Dataset data =
      read_text("junk\nx,y\n1,a\n\n2,\n3,\"b\nb\"\n5,a\n", {.skip_lines = {1}, .lines = true});
  EXPECT_THAT(values(data.lines), are({3, 6, 8}));
}

}  // namespace
}  // namespace perceptron
