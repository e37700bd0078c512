#include "reading.h"
#include "simulation.h"

namespace perceptron {
namespace {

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

Dataset rare_positives(uint64_t seed) {
  return simulation::noisy_rows({.features = 2, .positives = 0.01}, 10'000, seed);
}

TEST(Train, ByDefaultKeepsTheWeightsThatSeparateAndElseTheirAverage) {
  const at::Tensor inputs = torch::tensor({{0, 0}, {0, 1}, {1, 0}, {1, 1}});
  for (const at::Tensor& gate :
       {torch::tensor({0, 0, 0, 1}), torch::tensor({0, 1, 1, 1}), torch::tensor({1, 1, 1, 0})}) {
    const Dataset data = Dataset::from_tensors(inputs, gate);
    const Trained trained = train(data);
    EXPECT_EQ(trained.pipeline.spec.name, "perceptron");
    EXPECT_TRUE(trained.pipeline.predict(data).equal(gate));
    EXPECT_TRUE(
        trained.pipeline.scores(data).equal(train(data, "perceptron").pipeline.scores(data)));
  }
  const Dataset noisy = make_blobs(2000, 0);
  const Trained trained = train(noisy);
  EXPECT_TRUE(
      trained.pipeline.scores(noisy).equal(train(noisy, "averaged").pipeline.scores(noisy)));
  EXPECT_THAT(to_text(trained), testing::HasSubstr("their average"));
}

TEST(Train, BalancedProbabilitiesStillAverageTheClassesFraction) {
  const ScratchFile file;
  save_pipeline(train(rare_positives(0), "logistic", {.balanced = true}).pipeline, file.path());
  const Pipeline pipeline = load_pipeline(file.path());
  const Answers answers = pipeline.decision.answers(pipeline.scores(rare_positives(1)));
  EXPECT_NEAR(answers.probabilities.select(1, 1).mean().item<double>(), 0.01, 0.002);
  EXPECT_GT(answers.predicted.sum().item<int64_t>(), 300);
}

TEST(Train, SaysThatARareClassIsNeverAnsweredAndATunedThresholdFindsIt) {
  const Trained timid = train(rare_positives(0), "svm:C=0.001");
  EXPECT_THAT(advice(timid), testing::HasSubstr("never answers 1"));
  EXPECT_THAT(to_text(timid), testing::ContainsRegex("balanced accuracy +50.0%"));
  // The F1 of the rule that made the labels, when it calls as many rows positive as there are.
  const Dataset test = rare_positives(1);
  const auto best = test.y.index({std::get<1>(test.x.sum(1).topk(100))}).sum().item<double>() / 100;
  for (const char* model : {"logistic", "averaged", "svm:balanced=true"}) {
    const ScratchFile file;
    const Trained tuned = train(rare_positives(0), model, {.settings = {{"threshold", "auto"}}});
    save_pipeline(tuned.pipeline, file.path());
    const Evaluation scores = load_pipeline(file.path()).evaluate(rare_positives(1));
    EXPECT_EQ(scores.confusion, tuned.pipeline.evaluate(rare_positives(1)).confusion) << model;
    EXPECT_GT(scores.classes[1].f1, best - 0.08) << model;
  }
}

TEST(Train, ALogisticModelsThresholdIsAProbability) {
  const Dataset data = rare_positives(0);
  for (const bool balanced : {false, true}) {
    const Pipeline pipeline =
        train(data, "logistic:threshold=0.2", {.balanced = balanced}).pipeline;
    const Answers answers = pipeline.decision.answers(pipeline.scores(data));
    EXPECT_TRUE(answers.predicted.equal(answers.probabilities.select(1, 1).ge(0.2).to(at::kLong)));
  }
  EXPECT_ERROR(find_model("logistic:threshold=2"), "a probability");
  EXPECT_ERROR(train(Dataset::from_tensors(torch::eye(3), torch::arange(3)), "svm:threshold=1"),
               "two classes");
}

TEST(Train, GivesWeightsInTheColumnsOwnUnits) {
  const Dataset data =
      read_text("grams,color,cm,y\n100,red,7,a\n300,blue,,b\n200,red,9,a\n500,blue,2,b\n");
  const Trained trained = train(data, "logistic");
  const LinearClassifier& model = *trained.result.linear();
  const auto [weight, bias] = trained.pipeline.encoder.unscaled(model.weight, model.bias);
  const at::Tensor plain =
      torch::tensor({{100, 0, 1, 7, 0}, {300, 1, 0, 6, 1}, {200, 0, 1, 9, 0}, {500, 1, 0, 2, 0}});
  EXPECT_TRUE(
      at::linear(plain.to(at::kDouble), weight, bias).allclose(trained.pipeline.scores(data)));
}

}  // namespace
}  // namespace perceptron
