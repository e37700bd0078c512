#include <hwy/targets.h>
#include <perceptron/nn.h>

#include "tensors.h"

#define PERCEPTRON_TESTING
#include "../../examples/from_scratch.cpp"

namespace perceptron {
namespace {

const auto in_order = [] { return FitOptions().shuffle(false); };

// scikit-learn's Perceptron(shuffle=False, tol=None) gives these weights.
TEST(Perceptron, LearnsTheGatesAsScikitLearnDoes) {
  const auto learn = [](const at::Tensor& y, int64_t* updates = nullptr) {
    Perceptron gate(2);
    const History history = gate->fit(gate_inputs(), y, in_order());
    if (updates != nullptr) *updates = history.updates();
    return values(at::cat({gate->weight[0], gate->bias}));
  };
  int64_t updates = 0;
  EXPECT_THAT(learn(torch::tensor({0, 0, 0, 1}), &updates), are({3, 2, -4}));
  EXPECT_EQ(updates, 18);
  EXPECT_THAT(learn(torch::tensor({-1, 1, 1, 1})), are({2, 2, -1}));
  EXPECT_THAT(learn(torch::tensor({true, true, true, false})), are({-3, -2, 4}));
}

TEST(Perceptron, LearnsAndOrAndNandFromEverySeedButNeverXor) {
  for (int seed = 0; seed < 100; ++seed) {
    for (const auto& y :
         {torch::tensor({0, 0, 0, 1}), torch::tensor({0, 1, 1, 1}), torch::tensor({1, 1, 1, 0})}) {
      Perceptron gate(2);
      ASSERT_TRUE(gate->fit(gate_inputs(), y, FitOptions().seed(seed)).converged());
      ASSERT_GT(gate->margin(gate_inputs(), y), 0);
    }
  }
  const History history = Perceptron(2)->fit(gate_inputs(), torch::tensor({0, 1, 1, 0}));
  EXPECT_EQ(history.stop, Stop::kEpochLimit);
  EXPECT_EQ(history.epochs(), 1000);
}

TEST(Perceptron, UpdateTakesTheMeanOfTheErrorsAndCountsARowOnTheBoundary) {
  Perceptron layer(PerceptronOptions(2).lr(0.25));
  const auto x = torch::tensor({{1.0, 2.0}, {3.0, -4.0}});
  EXPECT_THAT(values(layer(x)), are({1, 1}));  // sign(0) = +1
  EXPECT_EQ(layer->update(x, torch::tensor({1, -1})), 2);
  EXPECT_THAT(values(layer->weight), are({-0.5, 1.5}));  // ¼ · (2·(1, 2) − 2·(3, −4)) / 2
  EXPECT_THAT(values(layer->bias), are({0}));
}

/// Small integers keep every sum exact, in whatever order a vector unit takes it.
void expect_fit_equals_updates(int64_t width, int64_t outputs, at::ScalarType dtype, bool sparse) {
  const at::Tensor x = torch::randint(-3, 4, {20, width}).to(dtype);
  const at::Tensor y = torch::randint(0, std::max<int64_t>(2, outputs), {20});
  Perceptron fast(PerceptronOptions(width, outputs).required_margin(2).bias_share(0.25));
  Perceptron plain(fast->options);
  fast->to(dtype);
  plain->to(dtype);
  const History history = fast->fit(sparse ? x.to_sparse_csr() : x, y, in_order().max_epochs(2));
  int64_t updates = 0;
  for (int64_t t = 0; t < 20 * history.epochs(); ++t)
    updates += plain->update(x[t % 20], y[t % 20]);
  EXPECT_EQ(history.updates(), updates);
  EXPECT_TRUE(fast->weight.equal(plain->weight) && fast->bias.equal(plain->bias));
}

TEST(Perceptron, FitEqualsALoopOfUpdateOnEveryInstructionSet) {
  torch::manual_seed(0);
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    hwy::GetChosenTarget().Update(target);
    for (const int64_t width : {1, 2, 3, 5, 7, 8, 9, 15, 17, 31, 33, 64, 67, 131}) {
      SCOPED_TRACE(version() + ", width " + std::to_string(width));
      for (const auto dtype : {at::kFloat, at::kDouble}) {
        for (const int64_t outputs : {1, 3}) {
          expect_fit_equals_updates(width, outputs, dtype, /*sparse=*/false);
          expect_fit_equals_updates(width, outputs, dtype, /*sparse=*/true);
        }
      }
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Perceptron, TheAveragedWeightsAreTheMeanOverAllSteps) {
  torch::manual_seed(0);
  const at::Tensor x = torch::randn({30, 5}, torch::kDouble);
  const at::Tensor y = torch::randint(0, 3, {30});
  const auto options = PerceptronOptions(5, 3).bias_share(0.5).variant(Variant::kAveraged);
  Perceptron plain = in_double(Perceptron(PerceptronOptions(options).variant(Variant::kPlain)));
  Perceptron stepwise = in_double(Perceptron(options));
  at::Tensor sum = at::zeros_like(plain->weight);
  for (int t = 0; t < 90; ++t) {
    plain->update(x[t % 30], y[t % 30]);
    stepwise->update(x[t % 30], y[t % 30]);
    sum += plain->weight;
  }
  EXPECT_THAT(values(stepwise->weight), are(values(sum / 90), 1e-12));
  for (const at::Tensor& rows : {x, x.to_sparse_csr()}) {
    Perceptron averaged = in_double(Perceptron(options));
    averaged->fit(rows, y, in_order().max_epochs(3));
    EXPECT_THAT(values(averaged->weight), are(values(sum / 90), 1e-12));
    EXPECT_THAT(values(averaged->bias), are(values(stepwise->bias), 1e-12));
  }
}

TEST(Perceptron, ThePocketHoldsTheBestEndOfAnEpoch) {
  torch::manual_seed(0);
  const at::Tensor x = torch::randn({60, 3});
  const at::Tensor y = torch::randint(0, 2, {60});
  Perceptron plain(3);
  int64_t fewest = 60;
  for (int epoch = 0; epoch < 30; ++epoch) {
    plain->fit(x, y, FitOptions().max_epochs(1));
    fewest = std::min(fewest, plain->predict(x).ne(y).sum().item<int64_t>());
  }
  Perceptron pocket(PerceptronOptions(3).variant(Variant::kPocket));
  pocket->fit(x, y, FitOptions().max_epochs(30));
  EXPECT_EQ(pocket->predict(x).ne(y).sum().item<int64_t>(), fewest);
}

TEST(Perceptron, AStepLeavesAFilledPocketAlone) {
  Perceptron pocket(PerceptronOptions(2).variant(Variant::kPocket));
  pocket->fit(gate_inputs(), torch::tensor({0, 0, 0, 1}), in_order());
  EXPECT_EQ(pocket->update(torch::tensor({9.0, 9.0}), torch::tensor(-1)), 1);
  EXPECT_THAT(values(pocket->weight), are({3, 2}));
  EXPECT_THAT(values(pocket->running_weight), are({-6, -7}));
}

TEST(Perceptron, ThePocketCountsErrorsByTheRowsWeights) {
  torch::manual_seed(0);
  const at::Tensor x = torch::randn({80, 2});
  const at::Tensor y = torch::arange(80) < 8;
  const at::Tensor weights = 1 + 8 * y;
  const auto weighted_errors = [&](const Classifier& model) {
    return (model.predict(x).ne(y) * weights).sum().item<int64_t>();
  };
  int64_t least = INT64_MAX;
  const auto options = FitOptions().max_epochs(50).row_weights(weights);
  Perceptron(2)->fit(x, y, FitOptions(options).callbacks({[&](const Epoch& epoch) {
    least = std::min(least, weighted_errors(epoch.model));
  }}));
  Perceptron pocket(PerceptronOptions(2).variant(Variant::kPocket));
  pocket->fit(x, y, options);
  EXPECT_EQ(weighted_errors(*pocket), least);
}

TEST(Perceptron, LearnsTheSameWeightsAsTheExampleFromScratch) {
  torch::manual_seed(0);
  const at::Tensor x = torch::randint(-5, 6, {40, 7}).to(at::kFloat);
  const at::Tensor y = 2 * torch::randint(0, 2, {40}).to(at::kFloat) - 1;
  Perceptron layer(7);
  ::Perceptron scratch(7);
  const History history = layer->fit(x, y, in_order().max_epochs(5));
  for (const int64_t mistakes : history.mistakes) EXPECT_EQ(scratch.epoch(x, y), mistakes);
  EXPECT_TRUE(scratch.w.equal(layer->weight[0]) && scratch.b.equal(layer->bias[0]));
  EXPECT_TRUE(scratch.forward(x).equal(layer(x).flatten()));
}

TEST(Perceptron, ManyClassesAreOneAgainstTheRestAtAnyThreadCount) {
  torch::manual_seed(0);
  const at::Tensor x = torch::randn({3000, 40});
  const at::Tensor y = torch::randint(0, 5, {3000});
  const int threads = at::get_num_threads();
  for (const int count : {1, 3}) {
    at::set_num_threads(count);
    Perceptron all(40, 5);
    all->fit(x, y, FitOptions().max_epochs(3));
    for (int k = 0; k < 5; ++k) {
      Perceptron one(40);
      one->fit(x, y == k, FitOptions().max_epochs(3));
      EXPECT_TRUE(one->weight[0].equal(all->weight[k]));
    }
  }
  at::set_num_threads(threads);
}

TEST(Perceptron, TheDefaultLimitIsAMillionRowsBetweenTenAndAThousandEpochs) {
  EXPECT_EQ(FitOptions().epoch_limit(70), 1000);
  EXPECT_EQ(FitOptions().epoch_limit(5000), 200);
  EXPECT_EQ(FitOptions().epoch_limit(1'000'000), 10);
}

TEST(Perceptron, TheTruncatedNormalStartStaysWithinTwo) {
  const Perceptron layer(PerceptronOptions(100'000).init(Init::kTruncatedNormal).init_seed(1));
  EXPECT_LE(layer->weight.abs().max().item<double>(), 2);
  EXPECT_NEAR(layer->weight.std().item<double>(), 0.8796, 0.01);  // √(1 − 4φ(2) / (2Φ(2) − 1))
}

RC_GTEST_PROP(Perceptron, ConvergesWithinNovikoffsBoundAndNeverBeatsTheMaximumMargin, ()) {
  const int seed = *rc::gen::inRange(0, 1'000'000);
  const int features = *rc::gen::inRange(1, 12);
  const auto [x, y] = separable_rows(*rc::gen::inRange(2, 80), features, seed);
  const MaxMargin best = max_margin(x, y);
  RC_ASSERT(best.separable == Separable::kYes && best.solution.converged);
  RC_ASSERT(best.margin >= 0.2 * (1 - 1e-6));  // The teacher's own margin.

  Perceptron layer = in_double(Perceptron(features));
  const History history = layer->fit(x, y, FitOptions().seed(seed).max_epochs(100'000));
  RC_ASSERT(history.converged());
  RC_ASSERT(static_cast<double>(history.updates()) <=
            novikoff_bound(x, best.solution.weight, best.solution.bias));
  RC_ASSERT(layer(x).squeeze(1).eq(y).all().item<bool>());
  RC_ASSERT(layer->margin(x, y) <= best.margin * (1 + 1e-6));
}

}  // namespace
}  // namespace perceptron
