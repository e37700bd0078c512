// What makes each model a first-class module, checked for all of them alike.

#include <ATen/Context.h>
#include <ATen/SequenceNumber.h>
#include <perceptron/nn.h>
#include <torch/nn/modules/container/sequential.h>
#include <torch/nn/modules/linear.h>
#include <torch/optim/sgd.h>
#include <torch/serialize.h>

#include <sstream>

#include "core/matrix.h"
#include "every_model.h"

namespace perceptron {
namespace {

TEST_P(EveryModel, ACloneHasTheSameStateAndThenGoesItsOwnWay) {
  const Model copy{model.module->clone()};
  const std::vector<double> before = model.state();
  EXPECT_EQ(copy.state(), before);
  EXPECT_TRUE(copy->decision_function(x).equal(model->decision_function(x)));
  copy->fit(x, ~y, briefly);
  EXPECT_EQ(model.state(), before);
  EXPECT_FALSE(copy->decision_function(x).equal(model->decision_function(x)));
}

TEST_P(EveryModel, TrainsOnAfterSaveAndLoadAsIfNothingHadHappened) {
  std::stringstream stream;
  torch::save(model.module, stream);
  Model loaded = make();
  torch::load(loaded.module, stream);
  model->fit(x, y, briefly);
  loaded->fit(x, y, briefly);
  EXPECT_EQ(loaded.state(), model.state());
}

TEST_P(EveryModel, RefusesToLoadAnotherShape) {
  std::stringstream stream;
  torch::save(make(8).module, stream);
  const std::vector<double> before = model.state();
  EXPECT_ERROR(torch::load(model.module, stream), "must have shape");
  EXPECT_EQ(model.state(), before);
}

TEST_P(EveryModel, MovesToDoubleAndKeepsItsCountersWhole) {
  const at::Tensor scores = model->decision_function(x);
  model.module->to(torch::kDouble);
  EXPECT_EQ(model.module->named_buffers()["counters"].scalar_type(), at::kLong);
  EXPECT_THAT(values(model->decision_function(x.to(at::kDouble))), are(values(scores), 1e-4));
  EXPECT_ERROR(model->predict(x), "the input is Float but the module is Double");
}

TEST_P(EveryModel, TakesBatchDimensionsStridedAndSparseInput) {
  const at::Tensor strided = x.t().contiguous().t().reshape({3, 20, 4});
  const Model other = make();
  other->fit(strided, y.reshape({3, 20}), briefly);
  EXPECT_THAT(other.state(), are(model.state(), 1e-5));
  EXPECT_EQ(model->forward(strided).sizes(), at::IntArrayRef({3, 20, 1}));
  EXPECT_EQ(model->predict(strided).sizes(), at::IntArrayRef({3, 20}));
  EXPECT_EQ(model->predict(x[0]).dim(), 0);
  EXPECT_EQ(model->predict(x.slice(0, 0, 0)).numel(), 0);

  const Model sparse = make();
  sparse->fit(x.to_sparse_csr(), y, briefly);
  EXPECT_THAT(values(sparse->decision_function(x.to_sparse_csr())),
              are(values(model->decision_function(x)), 5e-3));
}

TEST_P(EveryModel, NamesBadInputAndKeepsItsWeights) {
  const std::vector<double> before = model.state();
  const auto spoiled = [&](double value) { return x.clone().index_put_({57, 2}, value); };
  EXPECT_ERROR(model->fit(spoiled(NAN), y), "row 57, feature 2 is NaN");
  EXPECT_ERROR(model->fit(spoiled(INFINITY), y), "row 57, feature 2 is infinite");
  EXPECT_ERROR(model->fit(spoiled(NAN).to_sparse_csr(), y), "row 57, feature 2 is NaN");
  EXPECT_ERROR(model->predict(spoiled(NAN)), "row 57, feature 2 is NaN");
  EXPECT_ERROR(model->fit(x.slice(1, 1), y), "shape [..., 4], but got [60, 3]");
  EXPECT_ERROR(model->fit(x, y.slice(0, 1)), "but got [59]");
  EXPECT_ERROR(model->fit(x, at::full({60}, 2)), "label 0 is 2");
  EXPECT_ERROR(model->fit(x, at::full({60}, NAN)), "label 0 is nan");
  EXPECT_ERROR(model->fit(x, at::arange(60).remainder(3) - 1), "both -1 and 0");
  EXPECT_ERROR(model->fit(x.slice(0, 0, 0), y.slice(0, 0, 0)), "no rows");
  EXPECT_ERROR(
      model->fit(detail::csr_matrix(torch::tensor({0, 1}), torch::tensor({4}), torch::ones(1), 4),
                 y.slice(0, 0, 1)),
      "stay below 4");
  EXPECT_EQ(model.state(), before);
}

TEST_P(EveryModel, TrainingBuildsNoAutogradGraph) {
  const at::Tensor tracked = x.clone().requires_grad_();
  const at::Tensor input = 2 * tracked;
  const uint64_t nodes_before = at::sequence_number::peek();
  model->fit(input, y, briefly);
  EXPECT_EQ(at::sequence_number::peek() == nodes_before, GetParam() != "backprop");
  EXPECT_FALSE(tracked.grad().defined());
  for (const auto& list : {model.module->parameters(), model.module->buffers()}) {
    for (const at::Tensor& tensor : list) EXPECT_FALSE(tensor.requires_grad());
  }
}

TEST_P(EveryModel, PrintsItsClassAndSettings) {
  const std::string linear = "(in_features=4, out_features=1, ";
  const std::map<std::string, std::string> expected{
      {"plain", "Perceptron" + linear + "lr=0.5, variant=plain)"},
      {"averaged", "Perceptron" + linear + "lr=0.5, variant=averaged)"},
      {"pocket", "Perceptron" + linear + "lr=0.5, variant=pocket)"},
      {"logistic", "LogisticRegression" + linear + "C=1, solver=exact)"},
      {"logistic_sgd", "LogisticRegression" + linear + "C=1, solver=sgd)"},
      {"svm", "LinearSVM" + linear + "C=1, solver=exact)"},
      {"svm_sgd", "LinearSVM" + linear + "C=1, solver=sgd)"},
      {"kernel", "KernelPerceptron" + linear + "kernel=rbf, support_rows=0)"},
      {"multilayer",
       "MultilayerPerceptron(activation=sign, optimizer=adam, lr=0.004, batch_size=100)(\n  "
       "(layer0): "
       "perceptron::Perceptron(in_features=4, out_features=16"},
      {"aligned", "MultilayerPerceptron("},
      {"convolution",
       "MultilayerPerceptron(activation=sign, optimizer=adam, lr=0.004, batch_size=100)(\n  "
       "(layer0): perceptron::ConvPerceptron(1, "
       "3, kernel_size=3, pool=2)"},
      {"binary", "BinaryNetwork(layers=3, input_bits=0)"},
      {"backprop", "BackpropNetwork(activation=relu, optimizer=adam, lr=0.004, batch_size=100)"}};
  EXPECT_THAT(c10::str(*make().module),
              testing::StartsWith("perceptron::" + expected.at(GetParam())));
}

TEST_P(EveryModel, TrainsAndStaysOnAGpu) {
  if (!at::hasCUDA()) GTEST_SKIP() << "no GPU";
  const Model moved = make();
  moved.module->to(torch::kCUDA);
  moved->fit(x.cuda(), y.cuda(), briefly);
  for (const at::Tensor& tensor : moved.module->buffers()) EXPECT_TRUE(tensor.is_cuda());
  EXPECT_TRUE(moved->forward(x.cuda()).is_cuda());
  EXPECT_GE(moved->predict(x.cuda()).cpu().eq(model->predict(x)).sum().item<int>(), 57);
}

INSTANTIATE_TEST_SUITE_P(Modules, EveryModel,
                         testing::Values("plain", "averaged", "pocket", "logistic", "logistic_sgd",
                                         "svm", "svm_sgd", "kernel", "multilayer", "aligned",
                                         "convolution", "backprop", "binary"),
                         [](const auto& test) { return test.param; });

TEST(Perceptron, TwoFitsEqualOneOfTheirLength) {
  torch::manual_seed(0);
  const at::Tensor x = torch::randn({50, 3});
  const at::Tensor y = torch::randint(0, 2, {50});
  for (const Variant variant : {Variant::kPlain, Variant::kAveraged, Variant::kPocket}) {
    Perceptron twice(PerceptronOptions(3).variant(variant));
    twice->fit(x, y, FitOptions().max_epochs(4));
    twice->fit(x, y, FitOptions().max_epochs(3));
    const at::Tensor weight = twice->weight.clone();
    twice->reset_parameters();
    twice->fit(x, y, FitOptions().max_epochs(7));
    EXPECT_TRUE(twice->weight.equal(weight));
  }
}

TEST(Modules, WithManyClassesLearnFromSparseRowsAsFromDenseOnes) {
  torch::manual_seed(0);
  const at::Tensor x = torch::randn({400, 90}, torch::kDouble) * (torch::rand({400, 90}) < 0.2);
  const at::Tensor y = torch::arange(400) % 37;
  const auto check = [&](const auto& make) {
    auto dense = in_double(make());
    auto sparse = in_double(make());
    dense->fit(x, y, FitOptions().max_epochs(3));
    sparse->fit(x.to_sparse_csr(), y, FitOptions().max_epochs(3));
    EXPECT_THAT(values(sparse->decision_function(x)),
                are(values(dense->decision_function(x)), 1e-8));
  };
  for (const Variant variant : {Variant::kPlain, Variant::kAveraged, Variant::kPocket})
    check([=] { return Perceptron(PerceptronOptions(90, 37).variant(variant)); });
  check([] { return LogisticRegression(BaselineOptions(90, 37).solver(Solver::kSGD)); });
  check([] { return LinearSVM(BaselineOptions(90, 37).solver(Solver::kSGD)); });
}

TEST(Modules, SitInASequentialThatClonesAndCasts) {
  Perceptron layer(2);
  layer->fit(gate_inputs(), torch::tensor({0, 0, 0, 1}));
  torch::nn::Sequential network(Standardize(2), layer, Sign(), LinearSVM(1, 2),
                                LogisticRegression(2), KernelPerceptron(1),
                                MultilayerPerceptron(1));
  network->to(torch::kDouble);
  auto copy = std::dynamic_pointer_cast<torch::nn::SequentialImpl>(network->clone());
  EXPECT_EQ(copy->forward(gate_inputs().to(at::kDouble)).sizes(), at::IntArrayRef({4, 1}));
  EXPECT_EQ(layer->counters.scalar_type(), at::kLong);
}

TEST(Sign, IsPlusOneAtZeroAndPassesGradientsOnlyWhenAskedAndOnlyNearZero) {
  const at::Tensor x = torch::tensor({-2.0, -0.5, 0.0, 3.0}).requires_grad_();
  EXPECT_THAT(values(Sign()(x)), are({-1, -1, 1, 1}));
  EXPECT_FALSE(Sign()(x).requires_grad());
  const at::Tensor signs = Sign(SignOptions().straight_through(true))(x);
  EXPECT_THAT(values(signs), are({-1, -1, 1, 1}));
  signs.sum().backward();
  EXPECT_THAT(values(x.grad()), are({0, 1, 1, 0}));
  EXPECT_THAT(values(Sign()(torch::tensor({-0.0F, -1e-42F, INFINITY}))), are({1, -1, 1}));
  EXPECT_TRUE(Sign()(torch::tensor({NAN})).isnan().item<bool>());
}

TEST(Perceptron, AsAHeadItNeitherTouchesTheBodysGraphNorIsMovedByItsOptimizer) {
  torch::nn::Linear body(2, 3);
  Perceptron head(3);
  head->weight.fill_(1);
  torch::optim::SGD optimizer(torch::nn::Sequential(body, head)->parameters(),
                              torch::optim::SGDOptions(1).weight_decay(0.5));
  const at::Tensor features = body(gate_inputs());
  const at::Tensor loss = head->decision_function(features).sum();
  head->apply_error(features, torch::ones({4}));
  EXPECT_FALSE(body->bias.grad().defined());
  const at::Tensor learned = head->weight.clone();
  loss.backward();
  optimizer.step();
  EXPECT_THAT(values(body->bias.grad()), are({4, 4, 4}));  // Four rows, through the weights of 1.
  EXPECT_TRUE(head->weight.equal(learned));
}

TEST(Standardize, UsesThePopulationDeviationAndSurvivesOffsetsAndConstants) {
  const at::Tensor x =
      torch::tensor({{1.7e9 + 0.25, 0.1, -4.0}, {1.7e9 + 0.75, 0.1, 2.0}}, torch::kDouble);
  Standardize standard = in_double(Standardize(3));
  standard->fit(x);
  EXPECT_THAT(values(standard(x)), are({-1, 0, -1, 1, 0, 1}));
  EXPECT_THAT(values(standard(x.clone().requires_grad_())), are({-1, 0, -1, 1, 0, 1}));

  Standardize largest = in_double(Standardize(StandardizeOptions(3).scaling(Scaling::kMaxAbs)));
  largest->fit(x.to_sparse_csr());
  EXPECT_THAT(values(largest(x.to_sparse_csr())), are({1, 1, -1, 1, 1, 0.5}, 1e-9));
  EXPECT_ERROR(standard->fit(x * NAN), "NaN");
  EXPECT_THAT(values(standard->scale), are({0.25, 1, 3}));
}

}  // namespace
}  // namespace perceptron
