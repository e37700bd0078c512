// From a rule to a table of results: seeds, sweeps, tuning, and what a report says of networks.

#include <set>

#include "reading.h"
#include "simulation.h"

namespace perceptron {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr const char* kSmallNetwork = "multilayer:hidden=8:epochs=5";

TEST(Experiment, AnotherSeedSharesNoRun) {
  const Dataset rows = make_moons(60, 0);
  std::set<uint64_t> seeds;
  for (const uint64_t seed : {0, 1}) {
    const Comparison comparison =
        compare(rows, make_moons(60, 1),
                {.models = {"perceptron"}, .repeats = 20, .train = {.seed = seed}});
    EXPECT_EQ(comparison.models[0].runs[0].seed, seed);
    for (const perceptron::Run& run : comparison.models[0].runs) seeds.insert(run.seed);
  }
  EXPECT_EQ(seeds.size(), 40);
}

TEST(Experiment, ARunsSeedRepeatsItInTrain) {
  const Dataset rows = make_moons(100, 0);
  const Dataset test = make_moons(1000, 1);
  const perceptron::Run run =
      compare(rows, test, {.models = {kSmallNetwork}, .repeats = 3}).models[0].runs[2];
  EXPECT_EQ(accuracy(train(rows, kSmallNetwork, {.seed = run.seed}).pipeline.predict(test), test.y),
            run.values.at(Metric::kAccuracy));
}

TEST(Experiment, EachRepeatTrainsItsOwnCopyOfTheLayers) {
  Perceptron hidden(2, 8);
  const ModelSpec spec =
      network_spec("mine", rules::backward, {}, {hidden.ptr(), Perceptron(8).ptr()});
  const auto accuracies = [&] {
    return compare(make_moons(60, 0), {.models = {spec}, .repeats = 4, .train = {.epochs = 5}})
        .models[0]
        .test_accuracies;
  };
  EXPECT_EQ(accuracies(), accuracies());
  EXPECT_FALSE(hidden->weight.any().item<bool>());
}

TEST(Experiment, AnOptionPassesTheSameChecksByEveryRoute) {
  const Dataset data = builtin_sample();
  EXPECT_ERROR(train(data, "svm", {.C = 10, .tune = true}), "give only one of them");
  EXPECT_ERROR(train(data, "multilayer", {.lr = 0.1, .tune = true}), "give only one of them");
  EXPECT_ERROR(train(data, "svm", {.tolerance = 2}), "`tolerance` needs a number above");
  EXPECT_ERROR(train(data, "multilayer", {.rule = "nonsense"}), "`rule` needs one of");
  EXPECT_GT(train(data, "svm:tune=true", {.C = 7}).result.tuned, 0);
  const ModelSpec spec = network_spec("d:lr=0.1", rules::direct);
  EXPECT_EQ(spec.name, "d:lr=0.1");
  EXPECT_THAT(c10::str(*train(data, spec, {.epochs = 1}).pipeline.module()), HasSubstr("lr=0.1,"));
  EXPECT_ERROR(network_spec("d:rate=1", rules::direct), "d has no option 'rate'");
}

TEST(Experiment, NetworksAloneGetNoLessonOnMarginsAndNoCountOfUpdates) {
  const Comparison comparison =
      compare(builtin_sample(),
              {.models = {kSmallNetwork, "multilayer:rule=direct:epochs=5"}, .repeats = 2});
  EXPECT_EQ(comparison.first.best.separable, Separable::kUndecided);
  EXPECT_FALSE(comparison.replay);
  const std::string page = to_html(comparison, "");
  for (const char* word : {"widest", "<th>margin", "separates", "updates", "Validation"})
    EXPECT_THAT(page + to_text(comparison), Not(HasSubstr(word)));
  for (const char* words : {"direct feedback alignment", "This is backpropagation",
                            "Dead units</dt>", "Test error</dt>"})
    EXPECT_THAT(page, HasSubstr(words));
  const History& history = comparison.models[0].first->history;
  EXPECT_DOUBLE_EQ(history.mistakes[0],
                   history.curves.at("train_error")[0] * comparison.train_rows);
}

TEST(Experiment, FixedTrainingRowsAreSolvedForTheirMarginOnce) {
  const Comparison comparison = compare(builtin_sample(), make_blobs(50, 1),
                                        {.models = {"perceptron", "max-margin"}, .repeats = 4});
  for (const perceptron::Run& run : comparison.models[1].runs)
    EXPECT_EQ(run.fit_seconds, comparison.models[1].first->fit_seconds);
}

TEST(Sweep, EachValueEqualsAComparisonWithThatValue) {
  const Dataset data = make_moons(100, 0);
  CompareOptions options{.models = {"multilayer", "svm"}, .repeats = 3, .train = {.epochs = 20}};
  options.sweep = {"hidden", {"2", "16+16"}};
  const Comparison swept = compare(data, options);
  options.sweep = {};
  options.train.hidden = {2};
  EXPECT_EQ(swept.by_value[0].models[0].test_accuracies,
            compare(data, options).models[0].test_accuracies);
  EXPECT_NE(swept.by_value[0].models[0].test_accuracies, swept.models[0].test_accuracies);

  EXPECT_THAT(verdict(swept),
              testing::ContainsRegex("sweep, multilayer has the best .* hidden=16\\+16"));
  EXPECT_ERROR(compare(data, {.models = {"backprop:optimizer=sgd"}, .sweep = {"lr", {"1e30"}}}),
               "with lr=1e30: ");

  const std::string csv = to_csv(swept);
  EXPECT_THAT(
      csv, testing::StartsWith("model,repeat,seed,hidden,accuracy,fit_seconds\nmultilayer,0,0,2,"));
  EXPECT_EQ(std::ranges::count(csv, '\n'), 1 + 2 * 2 * 3);
  const Panel panel = comparison_figure(swept).panels.at(0);
  const Marks& line = *std::ranges::find(panel.marks, "multilayer", &Marks::label);
  EXPECT_NEAR(line.points.at(1).y, 100 * (1 - swept.models[0].score.mean()), 1e-9);
  EXPECT_EQ(panel.x.ticks.at(1).second, "16+16");
}

TEST(Sweep, NamesWhatIsWrongBeforeItTrains) {
  const auto error = [](Sweep sweep, const TrainOptions& train = {}) {
    return error_of(
        [&] { compare(builtin_sample(), {.models = {"svm"}, .train = train, .sweep = sweep}); });
  };
  EXPECT_THAT(error({"hidden", {"2"}}), HasSubstr("would change nothing"));
  EXPECT_THAT(error({"C", {"1", "-1"}}), HasSubstr("positive number"));
  EXPECT_ERROR(compare(builtin_sample(), {.models = {"svm:tune=true"}, .sweep = {"C", {"1"}}}),
               "would change nothing");
  EXPECT_THAT(error({"C", {"1", "1"}}), HasSubstr("twice"));
  EXPECT_THAT(error({"C", {"1"}}, {.tune = true}), HasSubstr("only one of them"));
  EXPECT_THAT(error({"C", {"1"}}, {.C = 3}), HasSubstr("only one of them"));
}

TEST(Tuning, ChoosesTheOptionThatASpecNamesAndSurvivesAValueThatDiverges) {
  ModelSpec spec = find_model("multilayer:activation=relu:optimizer=sgd:hidden=16+16:epochs=60");
  EXPECT_EQ(spec.tunable().option, "lr");
  spec.tuning.values = {1e30, 1e-9, 0.1};
  EXPECT_EQ(train(make_moons(200, 0), spec, {.tune = true}).result.tuned, 0.1);
  spec.tuning = {"hidden", {1, 32}};
  spec.chosen.erase("hidden");
  const Trained trained = train(make_circles(200, 0), spec, {.tune = true});
  EXPECT_EQ(trained.pipeline.spec.settings().at("hidden"), "32");
}

TEST(Verdict, SaysWhyALargerLeadIsNotSignificant) {
  Comparison comparison =
      compare(builtin_sample(), {.models = {"svm", "logistic", "perceptron"}, .repeats = 5});
  comparison.best = 0;
  comparison.models[0].behind.reset();
  comparison.models[1].behind = {.mean = 0.02, .joint_interval = {0.01, 0.03}, .significant = true};
  comparison.models[2].behind = {.mean = 0.08, .joint_interval = {-0.01, 0.17}};
  EXPECT_THAT(verdict(comparison),
              testing::ContainsRegex("lead over perceptron is larger.*from -1.0 to .17.0 points"));
}

TEST(Verdict, OneRunCanBeatGuessing) {
  const Comparison once = compare(make_blobs(100, 0), make_blobs(2000, 1),
                                  {.models = {"perceptron", "averaged"}, .repeats = 1});
  EXPECT_THAT(verdict(once), testing::ContainsRegex("In this run, [a-z]+ beats always"));
}

TEST(Verdict, OnXorOpensWithTheFailureOfEveryLine) {
  EXPECT_THAT(verdict(compare(FreshSamples{generator_of(Generated::kXor)}, {.repeats = 10})),
              testing::StartsWith("No line separates"));
}

TEST(Figure, TenModelsHaveTenDashesAndALayerHasItsModelsDash) {
  std::vector<std::string> names;
  for (int width = 1; width <= 10; ++width)
    names.push_back(fmt::format("multilayer:hidden={}+3", width));
  const Figure figure = comparison_figure(
      compare(builtin_sample(), {.models = names, .repeats = 1, .train = {.epochs = 2}}),
      {FigureName::kNetworks});
  std::set<std::pair<std::string, int>> dashes;
  std::set<int> distinct;
  for (const Panel& panel : figure.panels) {
    for (const Marks& marks : panel.marks) {
      if (marks.shape != Shape::kLine || marks.points.empty()) continue;
      dashes.emplace(marks.label, marks.style.dash);
      distinct.insert(marks.style.dash);
    }
  }
  EXPECT_EQ(dashes.size(), 10);
  EXPECT_EQ(distinct.size(), 10);
}

TEST(Figure, OnePanelCanBeDrawnAtAGivenSizeWithALogAxisWhereItHelps) {
  Comparison comparison = compare(builtin_sample(), {.models = {kSmallNetwork}, .repeats = 1});
  const auto test_error = [&](const std::vector<double>& curve) {
    comparison.models[0].curves["validation_error"] = {curve, curve, curve};
    return with_one_panel(comparison_figure(comparison, {FigureName::kNetworks}), "test");
  };
  EXPECT_FALSE(test_error({0.2, 0.15, 0.1}).panels.at(0).y.logarithmic);
  Figure figure = test_error({0.5, 0.03, 0.02, 0});
  EXPECT_TRUE(figure.panels.at(0).y.logarithmic);
  figure.inches = {3.5, 2.5};
  EXPECT_THAT(render(figure, ImageFormat::kSvg), HasSubstr("viewBox=\"0 0 252 180\""));
  figure.inches = {1, 1};
  EXPECT_ERROR(render(figure, ImageFormat::kSvg), "too little room");
  EXPECT_ERROR(with_one_panel(comparison_figure(comparison), "error"), "fits 2 panels");
}

}  // namespace
}  // namespace perceptron
