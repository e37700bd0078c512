// Each test runs on a simulated device, and on CUDA where there is a GPU. The CPU's result is the
// reference.

#include <perceptron/nn.h>

#include "simulated_device.h"
#include "tensors.h"

namespace perceptron {
namespace {

class OnDevice : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (!is_simulated() && !at::hasCUDA()) GTEST_SKIP() << "no GPU";
    device = is_simulated() ? simulated::device() : at::kCUDA;
    torch::manual_seed(0);
    simulated::counts = {};
  }

  static bool is_simulated() { return GetParam() == "simulated"; }

  template <class Holder>
  Holder moved(Holder module) const {
    module->to(device);
    return module;
  }

  /// The reads that a fit makes.
  template <class Holder>
  int64_t reads_by(const Holder& module, const at::Tensor& x, const at::Tensor& y,
                   int64_t epochs) const {
    const int64_t before = simulated::counts.reads;
    moved(module)->fit(x.to(device), y, FitOptions().max_epochs(epochs));
    return simulated::counts.reads - before;
  }

  at::Device device = at::kCPU;
};

std::pair<at::Tensor, at::Tensor> three_classes(int64_t rows, int64_t features) {
  const at::Tensor x = torch::randn({rows, features}, torch::kDouble);
  return {x, (x.slice(1, 0, 3) + torch::randn({rows, 3})).argmax(1)};
}

MultilayerPerceptronOptions wide_network() {
  return MultilayerPerceptronOptions(16, 3).hidden({40, 36}).batch_size(10).init_seed(0);
}

TEST_P(OnDevice, ANetworkTrainsAsOnTheCpu) {
  const auto [x, y] = three_classes(125, 16);  // 13 batches, of 9 and 10 rows
  const auto fit = FitOptions().max_epochs(2).row_weights(torch::rand({125}) + 0.5);
  std::vector all{wide_network().convolutions({9}).image({4, 4}).shift(1),
                  wide_network().optimizer(Optimizer::kSgd).activation(Activation::kRelu),
                  wide_network().output_error(output_errors::cross_entropy)};
  for (const auto rule : {rules::frozen, rules::feedback_alignment, rules::sign_symmetry,
                          rules::direct, rules::local})
    all.push_back(wide_network().rule(rule));
  for (const MultilayerPerceptronOptions& options : all) {
    auto reference = in_double(MultilayerPerceptron(options));
    auto network = moved(in_double(MultilayerPerceptron(options)));
    EXPECT_EQ(network->fit(x.to(device), y, fit).curves.at("train_error"),
              reference->fit(x, y, fit).curves.at("train_error"));
    EXPECT_THAT(values(network->decision_function(x.to(device))),
                are(values(reference->decision_function(x)), 1e-7));
  }
}

TEST_P(OnDevice, ABinaryNetworkGetsTheCpusBits) {
  const auto [x, y] = three_classes(120, 16);
  auto reference = in_double(BinaryNetwork(BinaryNetworkOptions(wide_network())));
  auto network = moved(in_double(BinaryNetwork(BinaryNetworkOptions(wide_network()))));
  reference->fit(x, y, FitOptions().max_epochs(2));
  network->fit(x.to(device), y, FitOptions().max_epochs(2));
  EXPECT_THAT(values(network->decision_function(x.to(device))),
              are(values(reference->decision_function(x))));
}

TEST_P(OnDevice, AUsersRuleIsCalledAtEveryStep) {
  const auto [x, y] = three_classes(120, 16);
  std::set<int64_t> steps;
  const auto rule = [&](const Feedback& feedback) {
    steps.insert(feedback.step);
    return rules::backward(feedback);
  };
  reads_by(in_double(MultilayerPerceptron(wide_network().rule(rule))), x, y, /*epochs=*/2);
  EXPECT_EQ(steps.size(), 24);
}

TEST_P(OnDevice, ANetworkReadsOnceAnEpoch) {
  if (!is_simulated()) GTEST_SKIP() << "only the simulation counts reads";
  const auto [x, y] = three_classes(120, 16);
  const auto in_two_more_epochs = [&](const auto& make) {
    return reads_by(in_double(make()), x, y, 8) - reads_by(in_double(make()), x, y, 6);
  };
  EXPECT_EQ(in_two_more_epochs([] { return MultilayerPerceptron(wide_network()); }), 2);
  EXPECT_EQ(in_two_more_epochs([] { return MultilayerPerceptron(wide_network().noise(1)); }), 2);
  EXPECT_EQ(in_two_more_epochs([] { return BinaryNetwork(BinaryNetworkOptions(wide_network())); }),
            2);
  EXPECT_EQ(in_two_more_epochs([] {
              return BackpropNetwork(BackpropNetworkOptions(16, 3).batch_size(10).init_seed(0));
            }),
            2);
}

TEST_P(OnDevice, TheKernelPerceptronReadsOnceABlockAndOnceAnEpoch) {
  const auto [x, y] = three_classes(200, 4);
  const auto make = [] {
    return in_double(KernelPerceptron(KernelPerceptronOptions(4, 3).block_size(20)));
  };
  EXPECT_LE(reads_by(make(), x, y, 3) - reads_by(make(), x, y, 2), 10 + 1);

  auto reference = make();
  auto model = moved(make());
  const auto fit = FitOptions().max_epochs(3);
  EXPECT_EQ(model->fit(x.to(device), y, fit).mistakes, reference->fit(x, y, fit).mistakes);
  EXPECT_THAT(values(model->decision_function(x.to(device))),
              are(values(reference->decision_function(x)), 1e-9));
}

TEST_P(OnDevice, TheExactSolversReachTheCpusOptimumWithTheRowsLeftThere) {
  const at::Tensor near = torch::randn({20'000, 50});
  const at::Tensor y = near.sum(1) + torch::randn({20'000}) > 0;
  at::globalContext().setAllowTF32CuBLAS(true);
  for (const at::Tensor& x : {near, near + 1000}) {
    for (const auto solve : {solve_logistic, solve_svm}) {
      const Solution found = solve(x.to(device), y, 1, {});
      const Solution reference = solve(x, y, 1, {});
      EXPECT_TRUE(found.converged);
      EXPECT_NEAR(found.objective / reference.objective, 1, 1e-6);
      EXPECT_NEAR(found.bias.item<double>(), reference.bias.item<double>(),
                  0.01 * (1 + std::abs(reference.bias.item<double>())));
    }
  }
  const at::Tensor apart = near.sum(1) > 0;
  const at::Tensor x = near + 0.1 * apart.unsqueeze(1);
  EXPECT_NEAR(max_margin(x.to(device), apart).margin / max_margin(x, apart).margin, 1, 1e-5);
  EXPECT_EQ(separability(near.to(device), y).answer, Separable::kNo);
  at::globalContext().setAllowTF32CuBLAS(false);
  EXPECT_LE(simulated::counts.most_values_read, 20'000);
  EXPECT_EQ(simulated::counts.tf32_products, 0);
}

TEST_P(OnDevice, MarginsPredictionsAndKernelsAreNotRoundedToTf32) {
  const auto [wide, y] = separable_rows(300, 64, 0);
  const at::Tensor x = wide.to(at::kFloat);
  Perceptron layer(64);
  layer->fit(x, y);
  const double margin = layer->assess(x, y).margin;
  at::globalContext().setAllowTF32CuBLAS(true);
  EXPECT_NEAR(moved(layer)->assess(x.to(device), y).margin, margin, 1e-5);
  auto kernel = moved(KernelPerceptron(64));
  EXPECT_TRUE(kernel->fit(x.to(device), y).converged());
  EXPECT_THAT(values(kernel->predict(x.to(device))), are(values(y > 0)));
  moved(Perceptron(64, 3))->predict(x.to(device));
  moved(MultilayerPerceptron(MultilayerPerceptronOptions(64, 3).convolutions({4}).image({8, 8})))
      ->predict(x.to(device));
  EXPECT_EQ(simulated::counts.tf32_products, 0);
  layer->forward(x.to(device));  // As for nn::Linear, that one follows the caller's setting.
  EXPECT_EQ(simulated::counts.tf32_products > 0, is_simulated());
  at::globalContext().setAllowTF32CuBLAS(false);
}

TEST_P(OnDevice, AnIntegerThatWouldRoundGivesNanInForwardAndAnErrorElsewhere) {
  const at::Tensor x = torch::tensor({{1}, {1'700'000'001}}).to(device);
  auto layer = moved(Perceptron(1));
  EXPECT_THAT(values(layer(x).isnan()), are({0, 1}));
  EXPECT_ERROR(layer->predict(x), "would round");
  EXPECT_ERROR(layer->fit(x, torch::tensor({0, 1})), "would round");
}

TEST_P(OnDevice, TheLinearModelsTrainAndStayThere) {
  const auto [x, y] = three_classes(60, 4);
  const auto check = [&](const auto& make) {
    auto reference = in_double(make());
    auto model = moved(in_double(make()));
    reference->fit(x, y, FitOptions().max_epochs(3));
    model->fit(x.to(device), y.to(device), FitOptions().max_epochs(3));
    EXPECT_EQ(model->update(x.to(device), y.to(device)), reference->update(x, y));
    for (const at::Tensor& tensor : model->buffers())
      EXPECT_EQ(tensor.device().type(), device.type());
    EXPECT_THAT(values(model->decision_function(x.to(device))),
                are(values(reference->decision_function(x)), 1e-9));
  };
  for (const Variant variant : {Variant::kPlain, Variant::kAveraged})
    check([=] { return Perceptron(PerceptronOptions(4, 3).variant(variant)); });
  for (const Solver solver : {Solver::kExact, Solver::kSGD}) {
    check([=] { return LogisticRegression(BaselineOptions(4, 3).solver(solver)); });
    check([=] { return LinearSVM(BaselineOptions(4, 3).solver(solver)); });
  }
}

INSTANTIATE_TEST_SUITE_P(Devices, OnDevice, testing::Values("simulated", "cuda"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace perceptron
