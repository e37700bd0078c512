#include <perceptron/nn.h>

#include "tensors.h"

namespace perceptron {
namespace {

TEST(MaxMargin, LiesMidwayBetweenPointsFarFromTheOrigin) {
  for (const double offset : {0.0, 1.7e9}) {
    const at::Tensor x =
        torch::tensor({{100.0}, {101.0}, {103.0}, {104.0}}, torch::kDouble) + offset;
    const MaxMargin best = max_margin(x, torch::tensor({0, 0, 1, 1}));
    EXPECT_NEAR((-best.solution.bias / best.solution.weight).item<double>() - offset, 102, 1e-5);
    EXPECT_NEAR(best.margin, 1, 1e-6);
    EXPECT_THAT(values(best.support_rows), are({1, 2}));
  }
}

TEST(MaxMargin, OfAndIsAQuarterOfTheDiagonal) {
  EXPECT_NEAR(max_margin(gate_inputs(), torch::tensor({0, 0, 0, 1})).margin, std::sqrt(2) / 4,
              1e-6);
  EXPECT_ERROR(
      LinearSVM(LinearSVMOptions(2).C(INFINITY))->fit(gate_inputs(), torch::tensor({0, 1, 1, 0})),
      "no hyperplane separates");
}

TEST(Separability, XorsHullsMeetInTheMiddle) {
  const Separability found = separability(gate_inputs(), torch::tensor({0, 1, 1, 0}));
  EXPECT_EQ(found.answer, Separable::kNo);
  EXPECT_THAT(values(found.hull_weights), are({0.5, 0.5, 0.5, 0.5}, 1e-9));
}

TEST(Separability, DoesNotDependOnAColumnsUnits) {
  auto [x, y] = separable_rows(300, 4, 0);
  x = x * torch::tensor({1e-8, 1.0, 1e8, 1e3}, torch::kDouble);
  EXPECT_EQ(separability(x, y).answer, Separable::kYes);
}

TEST(Separability, IsUndecidedWhenTheWorkLimitComesFirst) {
  const auto [x, y] = separable_rows(300, 10, 0);
  EXPECT_EQ(separability(x, y, SolverOptions().work_limit(1)).answer, Separable::kUndecided);
  EXPECT_FALSE(solve_svm(x, y, 1, SolverOptions().work_limit(1)).converged);
}

// Cover (1965): exactly half of the labellings of 2(d + 1) points in general position are
// separable.
TEST(Separability, HoldsForHalfOfAllLabellingsAtTwiceTheCapacityAndAlwaysBringsEvidence) {
  torch::manual_seed(0);
  constexpr int kDraws = 600;
  for (const int64_t d : {2, 10, 30}) {
    int separable = 0;
    for (int draw = 0; draw < kDraws; ++draw) {
      const at::Tensor x = torch::randn({2 * (d + 1), d}, torch::kDouble);
      const at::Tensor y = 2 * torch::randint(0, 2, {x.size(0)}) - 1;
      const Separability found = separability(x, y);
      ASSERT_NE(found.answer, Separable::kUndecided);
      if (found.answer == Separable::kYes) {
        ++separable;
        ASSERT_GT((y * (x.mv(found.weight[0]) + found.bias)).min().item<double>(), 0);
        continue;
      }
      ASSERT_GE(found.hull_weights.min().item<double>(), 0);
      ASSERT_NEAR((found.hull_weights * (y > 0)).sum().item<double>(), 1, 1e-9);
      ASSERT_LT((found.hull_weights * y).matmul(x).norm().item<double>(), 1e-8);
    }
    EXPECT_NEAR(separable, kDraws / 2.0, 4 * std::sqrt(kDraws / 4.0)) << d;  // four deviations
  }
}

// For x = ±1 the objective is ½w² + 2C·max(0, 1 − w), least at w = min(2C, 1).
TEST(Svm, MatchesAHandCalculation) {
  const at::Tensor x = torch::tensor({{-1.0}, {1.0}});
  EXPECT_NEAR(solve_svm(x, torch::tensor({0, 1}), 0.25).objective, 0.375, 1e-6);
  EXPECT_NEAR(solve_svm(x, torch::tensor({0, 1}), 100).objective, 0.5, 1e-6);
}

// Rows of zeros leave only the bias, which an unpenalized one sets to the log odds.
// A first step can take every row of a class so far that the loss there is flat.
TEST(Solvers, CertifyWideRowsWithOnePositiveAndUnevenWeights) {
  torch::manual_seed(0);
  for (int draw = 0; draw < 400; ++draw) {
    const int64_t rows = 5 + draw % 40;
    const at::Tensor x = torch::randn({rows, 150}, torch::kDouble);
    const auto options =
        SolverOptions().row_weights((torch::rand({rows}, torch::kDouble) * 5).exp());
    for (const auto solve : {solve_logistic, solve_svm})
      ASSERT_TRUE(solve(x, torch::arange(rows) == 0, 100, options).converged) << draw;
  }
}

// Late rounds leave out the rows far from the margin, which a large C makes risky.
TEST(Svm, CertifiesNoisySkewedRowsAtAnyC) {
  torch::manual_seed(0);
  for (int draw = 0; draw < 40; ++draw) {
    const at::Tensor normal = torch::randn({1200, 3 + 3 * draw}, torch::kDouble);
    const at::Tensor x = (2 * normal).exp();
    const at::Tensor y = normal.sum(1) + draw * torch::randn({1200}) > 0;
    const double C = std::pow(10, draw % 7 - 2);
    const Solution found = solve_svm(x, y, C);
    ASSERT_TRUE(found.converged) << draw;
    const at::Tensor losses = (1 - (2 * y - 1) * (x.mv(found.weight[0]) + found.bias)).relu();
    const at::Tensor objective = found.weight.square().sum() / 2 + C * losses.sum();
    ASSERT_NEAR(objective.item<double>() / found.objective, 1, 1e-8) << draw;
  }
}

TEST(Logistic, LeavesTheBiasUnpenalized) {
  LogisticRegression model(LogisticRegressionOptions(1).C(0.01));
  model->fit(torch::zeros({4, 1}), torch::tensor({0, 1, 1, 1}));
  EXPECT_NEAR(model->bias.item<double>(), std::log(3), 3e-3);
  EXPECT_THAT(values(model->predict_proba(torch::zeros({1}))), are({0.25, 0.75}, 1e-3));
}

// With no penalty to speak of, one step of size 1 on the row x = 1 adds 1 / (1 + e^score) to w.
TEST(Logistic, AStepOfDescentFollowsTheSlopeOfTheLoss) {
  LogisticRegression model(LogisticRegressionOptions(1).solver(Solver::kSGD).lr(1).C(1e30));
  for (int tenths = -200; tenths <= 200; ++tenths) {
    const double score = tenths * 0.1003;
    model->weight.zero_();
    model->bias.fill_(score);
    model->fit(torch::ones({1, 1}), torch::ones({1}), FitOptions().max_epochs(1));
    ASSERT_NEAR(model->weight.item<double>(), 1 / (1 + std::exp(score)), 1e-5) << score;
  }
}

// The penalty divides w by 1 + ½ · ¼, which leaves 2. Only the second row is inside the margin.
TEST(Svm, AnUpdateMatchesAHandCalculation) {
  LinearSVM model(LinearSVMOptions(1).solver(Solver::kSGD).lr(0.5));
  model->weight.fill_(2.25);
  EXPECT_EQ(model->update(torch::tensor({{4.0}, {4.0}}), torch::tensor({1, -1}), /*total_rows=*/4),
            1);
  EXPECT_THAT(values(model->weight), are({2 - 0.5 * 4 / 2}));
  EXPECT_THAT(values(model->bias), are({-0.5 / 2}));
}

TEST(Baselines, SgdNearsTheCertifiedOptimumByFitAndByUpdate) {
  for (int seed = 0; seed < 3; ++seed) {
    torch::manual_seed(seed);
    const at::Tensor x = torch::randn({500, 8});
    const at::Tensor y = x.sum(1) + 2 * torch::randn({500}) > 1;
    const auto check = [&](auto model, const Solution& best) {
      model->fit(x, y);
      EXPECT_NEAR(model->objective(x, y) / best.objective, 1, 0.002);
      model->reset_parameters();
      for (int step = 0; step < 300; ++step) model->update(x, y, /*total_rows=*/500);
      EXPECT_NEAR(model->objective(x, y) / best.objective, 1, 0.01);
    };
    const auto sgd = BaselineOptions(8).solver(Solver::kSGD);
    check(LinearSVM(sgd), solve_svm(x, y));
    check(LogisticRegression(sgd), solve_logistic(x, y));
  }
}

TEST(Solvers, ARowOfWeightTwoCountsAsTwoRows) {
  torch::manual_seed(0);
  const at::Tensor x = torch::randn({40, 3});
  const at::Tensor y = torch::randint(0, 2, {40});
  const at::Tensor times = torch::randint(1, 3, {40});
  for (const auto solve : {solve_svm, solve_logistic}) {
    EXPECT_NEAR(solve(x, y, 1, SolverOptions().row_weights(times)).objective,
                solve(x.repeat_interleave(times, 0), y.repeat_interleave(times), 1, {}).objective,
                1e-3);
  }
}

// Columns of zeros change nothing, but make the Hessian too large to factor.
TEST(Solvers, WideDataTakesOtherMethodsToTheSameOptimum) {
  const auto [x, separable_y] = separable_rows(200, 30, 1);
  const at::Tensor wide = at::constant_pad_nd(x, {0, 3000}).to_sparse_csr();
  const at::Tensor y = separable_y * (1 - 2 * (torch::rand({200}) < 0.3));
  for (const auto solve : {solve_svm, solve_logistic}) {
    const Solution solution = solve(wide, y, 1, {});
    EXPECT_TRUE(solution.converged);
    EXPECT_NEAR(solution.objective / solve(x, y, 1, {}).objective, 1, 2e-6);
  }
  EXPECT_NEAR(max_margin(wide, separable_y).margin / max_margin(x, separable_y).margin, 1, 2e-6);
  EXPECT_EQ(separability(wide, y).answer, Separable::kNo);
}

// Noisy rows in nearly as many dimensions are where coordinate descent leans on its momentum.
RC_GTEST_PROP(Svm, ReportsTheTrueObjectiveAndClosesItsGapOnWideNoisyRows, ()) {
  torch::manual_seed(*rc::gen::inRange(0, 1'000'000));
  const double C = std::pow(10, *rc::gen::inRange(-2, 3));
  const at::Tensor x = torch::randn({160, 80}, torch::kDouble) * (torch::rand({160, 80}) < 0.1);
  const at::Tensor y = 2 * torch::randint(0, 2, {160}) - 1;
  const Solution found = solve_svm(x.to_sparse_csr(), y, C);
  const at::Tensor losses = (1 - y * (x.mv(found.weight[0]) + found.bias)).relu();
  const auto objective = (found.weight.square().sum() / 2 + C * losses.sum()).item<double>();
  RC_ASSERT(found.converged && std::abs(found.objective / objective - 1) < 1e-9);
}

RC_GTEST_PROP(Solvers, CloseTheirGapAndNoNearbyWeightsDoBetter, ()) {
  torch::manual_seed(*rc::gen::inRange(0, 1'000'000));
  const int rows = *rc::gen::inRange(4, 200);
  const int features = *rc::gen::inRange(1, 30);
  const double C = std::pow(10, *rc::gen::inRange(-3, 4));
  const at::Tensor x =
      torch::randn({rows, features}, torch::kDouble) * torch::randn({features}).mul(2).exp();
  const at::Tensor y = (x.select(1, 0) + torch::randn({rows}) > 0)
                           .index_put_({torch::arange(2)}, torch::tensor({false, true}));
  const auto check = [&](auto model) {
    RC_ASSERT(model->fit(x, y).converged());
    const double least = model->objective(x, y);
    for (const at::Tensor& tensor : {model->weight, model->bias}) {
      tensor.add_(at::randn_like(tensor), 1e-3);
      RC_ASSERT(model->objective(x, y) >= least * (1 - 2e-6));
    }
  };
  check(in_double(LinearSVM(LinearSVMOptions(features).C(C))));
  check(in_double(LogisticRegression(LogisticRegressionOptions(features).C(C))));
}

// The optimum cannot lie above that of the same rows with fewer columns.
TEST(SolveSvm, ReachesTheOptimumOnColumnsOfVeryDifferentSizes) {
  torch::manual_seed(0);
  const at::Tensor t = 10 * torch::rand({1000, 1}, torch::kDouble);
  const at::Tensor powers = t.pow(torch::arange(9));
  const at::Tensor y = (t.sin() + 0.3 * torch::randn_like(t)).flatten() > 0;
  const Solution all = solve_svm(powers, y);
  EXPECT_TRUE(all.converged);
  EXPECT_LE(all.objective, solve_svm(powers.slice(1, 0, 7), y).objective);
}

}  // namespace
}  // namespace perceptron
