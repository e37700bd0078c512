#include <perceptron/nn.h>
#include <torch/nn/modules/container/sequential.h>
#include <torch/nn/modules/linear.h>
#include <torch/serialize.h>

#include "tensors.h"

namespace perceptron {
namespace {

using NetworkOptions = MultilayerPerceptronOptions;

/// No line gets much more than half of these right.
std::pair<at::Tensor, at::Tensor> quadrants(int64_t rows = 400) {
  torch::manual_seed(0);
  const at::Tensor x = torch::randn({rows, 2});
  return {x, x.prod(1) > 0};
}

double fraction_right(const Classifier& model, const at::Tensor& x, const at::Tensor& y) {
  return model.predict(x).eq(y).mean(at::kDouble).item<double>();
}

// The window's largest score is at the pixel 4, so its patch is that pixel and its three
// neighbours.
TEST(ConvPerceptron, AStepAddsThePatchThatWonThePooling) {
  ConvPerceptron layer(1, 1);
  layer->weight[0][0][1][1] = 1;
  const at::Tensor image = torch::tensor({1.0, 2.0, 3.0, 4.0}).view({1, 1, 2, 2});
  EXPECT_THAT(values(layer->decision_function(image)), are({4}));
  layer->apply_error(image, torch::full({1, 1, 1, 1}, -2.0));
  EXPECT_THAT(values(layer->weight), are({-1, -2, 0, -3, -3, 0, 0, 0, 0}));
  EXPECT_THAT(values(layer->bias), are({-1}));
  EXPECT_THAT(values(layer(image)), are({-1}));
  EXPECT_ERROR(layer->apply_error(image, image), "the error must have shape [1, 1, 1, 1]");
}

TEST(Network, SolvesXorWithFourUnitsFromNineSeedsOfTen) {
  const at::Tensor y = torch::tensor({0, 1, 1, 0});
  int solved = 0;
  for (int seed = 0; seed < 30; ++seed) {
    MultilayerPerceptron network(NetworkOptions(2).hidden({4}).init_seed(seed));
    network->fit(gate_inputs(), y);
    if (network->predict(gate_inputs()).equal(y)) ++solved;
  }
  EXPECT_GE(solved, 27);
}

TEST(Network, LearnsWithEveryActivationAndOptimizerAtItsDefaultRate) {
  const auto [x, y] = quadrants();
  for (const Activation activation : {Activation::kSign, Activation::kTanh, Activation::kRelu}) {
    for (const Optimizer optimizer : {Optimizer::kAdam, Optimizer::kSgd, Optimizer::kRmsprop}) {
      MultilayerPerceptron network(NetworkOptions(2)
                                       .hidden({64, 64})
                                       .activation(activation)
                                       .optimizer(optimizer)
                                       .init_seed(0));
      network->fit(x, y);
      EXPECT_GE(fraction_right(*network, x, y), 0.9) << *network;
    }
  }
}

TEST(Network, LearnsFromOneRowAtATimeAndSurvivesABatchOfOneClass) {
  const auto [x, y] = quadrants();
  MultilayerPerceptron network(NetworkOptions(2).batch_size(1).init_seed(0));
  network->fit(x, y, FitOptions().max_epochs(10));
  const double before = fraction_right(*network, x, y);
  EXPECT_GE(before, 0.9);
  network->step(x.index({y}), y.index({y}));
  EXPECT_GE(fraction_right(*network, x, y), before - 0.02);
}

TEST(Network, RowWeightsMakeItFindARareClass) {
  torch::manual_seed(0);
  const at::Tensor y = torch::arange(20'000) % 100 == 0;
  const at::Tensor x = torch::randn({20'000, 5}) + 1.4 * y.unsqueeze(1);  // 94% can be found.
  const auto fit = FitOptions().row_weights((0.5 + 49.5 * y).slice(0, 0, 10'000));
  const auto recall = [&](auto network) {
    network->fit(x.slice(0, 0, 10'000), y.slice(0, 0, 10'000), fit);
    return network->predict(x).index({y}).slice(0, 100).mean(at::kDouble).template item<double>();
  };
  EXPECT_GE(recall(MultilayerPerceptron(NetworkOptions(5).init_seed(0))), 0.8);
  EXPECT_GE(recall(BinaryNetwork(NetworkOptions(5).init_seed(0))), 0.8);
}

TEST(Network, TargetsOfSeveralClassesAtOnceGetASignEach) {
  const at::Tensor x = quadrants().first;
  const at::Tensor targets = perceptron::sign(x);
  MultilayerPerceptron network(NetworkOptions(2, 2).init_seed(0));
  network->fit(x, targets);
  EXPECT_GE(network(x).eq(targets).mean(at::kDouble).item<double>(), 0.98);
}

TEST(Network, TakesImagesAsPyTorchHasThemAndEqualsASequentialOfItsLayers) {
  torch::manual_seed(0);
  const at::Tensor x = torch::randn({50, 2, 6, 8});
  const at::Tensor y = torch::arange(50) % 3;
  const auto options = NetworkOptions(96, 3)
                           .image({6, 8, 2})
                           .convolutions({4, 5})
                           .pools({1, 2})
                           .hidden({7})
                           .init_seed(0);
  MultilayerPerceptron network(options);
  MultilayerPerceptron flat(options);
  network->fit(x, y, FitOptions().max_epochs(3).callbacks({record_error(x, y)}));
  network->step(x, y);
  flat->fit(x.permute({0, 2, 3, 1}).flatten(1), y, FitOptions().max_epochs(3));
  flat->step(x.permute({0, 2, 3, 1}).flatten(1), y);
  EXPECT_TRUE(flat->decision_function(x).equal(network->decision_function(x)));

  const auto conv = [&](size_t l) {
    return std::dynamic_pointer_cast<ConvPerceptronImpl>(network->layers[l]);
  };
  torch::nn::Sequential body(conv(0), conv(1), torch::nn::Flatten(),
                             std::dynamic_pointer_cast<PerceptronImpl>(network->layers[2]));
  EXPECT_THAT(values(network->layers[3]->row_scores(body->forward(x))),
              are(values(network->decision_function(x)), 1e-6));
  EXPECT_ERROR(network->predict(x.permute({0, 2, 3, 1})), "takes images of [N, 2, 6, 8]");
}

TEST(Network, AShiftMovesEachImageByItsOwnOffset) {
  at::Tensor x = torch::zeros({400, 2, 5, 5});
  x.select(2, 2).select(2, 2).copy_(torch::tensor({1.0, 2.0}));
  at::Tensor seen;
  const auto watch = [&](const Feedback& feedback) {
    seen = feedback.input.view({400, 5, 5, 2});
    return at::Tensor();
  };
  const auto options = NetworkOptions(50).image({5, 5, 2}).convolutions({1}).hidden({}).rule(watch);
  MultilayerPerceptron(NetworkOptions(options).shift(1))->step(x, torch::arange(400) % 2);
  EXPECT_TRUE(seen.select(3, 1).equal(2 * seen.select(3, 0)));
  const at::Tensor hits = seen.select(3, 0).sum(0).slice(0, 1, 4).slice(1, 1, 4);
  EXPECT_EQ(hits.sum().item<int>(), 400);
  EXPECT_GT(hits.min().item<int>(), 15);  // 44 are expected, with a deviation of 6.
  EXPECT_ERROR(MultilayerPerceptron(NetworkOptions(options).shift(5)), "from 0 to 4");
  EXPECT_ERROR(MultilayerPerceptron(NetworkOptions(2).shift(1)), "needs the `image`");
}

TEST(Network, ResumesExactlyOnVerySparseRows) {
  torch::manual_seed(0);
  const at::Tensor x = (torch::rand({60, 500}) * (torch::rand({60, 500}) < 0.02)).to_sparse_csr();
  const at::Tensor y = torch::arange(60) % 2;
  const auto options = NetworkOptions(500).hidden({8}).batch_size(10).lr(1e-4).init_seed(0);
  MultilayerPerceptron unbroken(options);
  MultilayerPerceptron resumed(options);
  std::stringstream checkpoint;
  unbroken->fit(x, y, FitOptions().max_epochs(4).callbacks({[&](const Epoch& epoch) {
    if (epoch.number == 2) torch::save(unbroken, checkpoint);
  }}));
  torch::load(resumed, checkpoint);
  resumed->fit(x, y, FitOptions().max_epochs(4).initial_epoch(2));
  EXPECT_TRUE(resumed->layers[0]->weight.equal(unbroken->layers[0]->weight));
}

TEST(Network, RefusesASizeThatCannotFit) {
  for (const NetworkOptions& options :
       {NetworkOptions(4).hidden({30'000, 30'000}),
        NetworkOptions(4).hidden({INT64_MAX, INT64_MAX}),
        NetworkOptions(784).image({28, 28}).convolutions({3'000'000})}) {
    EXPECT_ERROR(MultilayerPerceptron{options}, "in `hidden`");
    EXPECT_ERROR(BinaryNetwork{options}, "in `hidden`");
  }
}

TEST(Network, WithNoSeedOfItsOwnItsFeedbackFollowsTheGlobalSeed) {
  const auto feedback = [](uint64_t seed) {
    torch::manual_seed(seed);
    MultilayerPerceptron network(NetworkOptions(2).hidden({4}).rule(rules::feedback_alignment));
    network->step(gate_inputs(), torch::tensor({0, 1, 1, 0}));
    return values(network->hidden[0].rule_state);
  };
  EXPECT_EQ(feedback(1), feedback(1));
  EXPECT_NE(feedback(1), feedback(2));
}

TEST(Network, LearnsAtAnyInputScaleAndByEveryOutputError) {
  const auto [x, y] = quadrants();
  for (const auto error :
       {output_errors::squared_hinge, output_errors::hinge, output_errors::cross_entropy}) {
    for (const at::Tensor& rows : {1e-7 * x, 1e7 * x, x + 20, x + 1000}) {
      MultilayerPerceptron network(NetworkOptions(2).output_error(error).init_seed(0));
      network->fit(rows, y, FitOptions().max_epochs(100));
      EXPECT_GE(fraction_right(*network, rows, y), 0.9)
          << rows.std().item() << " " << rows.mean().item();
    }
  }
}

TEST(Network, KeepsItsFoldedBiasRightWhenItConvergesEarlyFarFromTheOrigin) {
  torch::manual_seed(0);
  const at::Tensor y = torch::arange(3000) % 2;
  const at::Tensor x = torch::rand({3000, 2}) + 3 * y.unsqueeze(1) + 100;
  MultilayerPerceptron network(NetworkOptions(2).init_seed(0));
  network->fit(x, y, FitOptions().max_epochs(1000).callbacks({[](Epoch& epoch) {
    epoch.stop = epoch.number == 3;
  }}));
  EXPECT_EQ(fraction_right(*network, x, y), 1);
}

TEST(Network, ARuleThatMultipliesByNextWeightItselfTrains) {
  const auto sign_symmetry = [](const Feedback& feedback) {
    const auto& weight = feedback.next_weight;
    return feedback.next_error.mm(weight.sign() * weight.abs().mean()) *
           (feedback.scores.abs() < 1);
  };
  const auto [x, y] = quadrants();
  MultilayerPerceptron network(NetworkOptions(2).hidden({64, 32}).rule(sign_symmetry).init_seed(0));
  network->fit(x, y);
  EXPECT_GE(fraction_right(*network, x, y), 0.95);
}

TEST(Network, LeavesAFrozenPretrainedLayerAndItsRateAsTheyWere) {
  const auto [x, y] = quadrants();
  Perceptron axes(PerceptronOptions(2, 3).lr(7));
  axes->weight.copy_(torch::tensor({{3.0, 0.0}, {0.0, 3.0}, {1.0, 1.0}}));
  axes->bias.copy_(torch::tensor({0.0, 0.0, 0.5}));
  const std::vector<double> before = values(at::cat({axes->weight.flatten(), axes->bias}));
  const auto upper_only = [](const Feedback& feedback) {
    return feedback.layer == 0 ? at::Tensor() : rules::backward(feedback);
  };
  MultilayerPerceptron network(
      NetworkOptions(2)
          .layers({axes.ptr(), Perceptron(3, 40).ptr(), Perceptron(40).ptr()})
          .rule(upper_only)
          .init_seed(0));
  network->fit(x, y);
  EXPECT_EQ(values(at::cat({axes->weight.flatten(), axes->bias})), before);
  EXPECT_EQ(axes->options.lr(), 7);
  EXPECT_EQ(fraction_right(*network, x, y), 1);  // The two axes' signs decide the label.
}

TEST(Network, ARuleIsToldItsBatchAndKeepsStateThroughAFile) {
  const auto [x, y] = quadrants(10);
  const auto counting = [&](const Feedback& feedback) {
    if (feedback.state.numel() == 0) feedback.state.set_data(at::zeros({1, 1}));
    EXPECT_EQ(feedback.state.item<int64_t>(), feedback.step);
    feedback.state.add_(1);
    EXPECT_TRUE(feedback.input.allclose(x - x.mean(0), 0, 1e-5) &&
                feedback.targets.flatten().gt(0).equal(y));
    EXPECT_EQ(feedback.weight.sizes(), at::IntArrayRef({5, 2}));
    return at::ones_like(feedback.scores);
  };
  MultilayerPerceptron first(NetworkOptions(2).hidden({5}).rule(counting));
  MultilayerPerceptron second(first->options);
  first->fit(x, y, FitOptions().max_epochs(3).shuffle(false));
  std::stringstream file;
  torch::save(first, file);
  torch::load(second, file);
  second->step(x, y);
  EXPECT_THAT(values(second->hidden[0].rule_state), are({4}));
}

TEST(Network, NamesARulesMistakesAndKeepsItsWeights) {
  const auto [x, y] = quadrants(10);
  const auto with = [](const HiddenRule& rule) {
    return MultilayerPerceptron(NetworkOptions(2).hidden({4}).rule(rule));
  };
  EXPECT_ERROR(with([](const Feedback& feedback) { return feedback.next_error; })->fit(x, y),
               "the error must have shape [10, 4]");
  MultilayerPerceptron spoiled =
      with([](const Feedback& feedback) { return feedback.scores * NAN; });
  const at::Tensor before = spoiled->layers[0]->weight.clone();
  EXPECT_ERROR(spoiled->fit(x, y), "NaN or infinite");
  EXPECT_ERROR(spoiled->step(x, y), "the error of layer 0 is NaN");
  EXPECT_TRUE(spoiled->layers[0]->weight.equal(before));
}

TEST(Network, ItsDiagnosticsMatchWhatARuleIsKnownToDo) {
  const auto [x, y] = quadrants(200);
  const auto last = [&](const HiddenRule& rule, const char* curve) {
    Perceptron hidden(2, 4);
    hidden->weight.normal_();
    hidden->bias.copy_(torch::tensor({0.1, 0.1, 0.1, 1e3}));
    MultilayerPerceptron network(
        NetworkOptions(2).layers({hidden.ptr(), Perceptron(4).ptr()}).rule(rule).lr(0.1));
    return network->fit(x, y, FitOptions().max_epochs(3)).curves.at(curve).back();
  };
  EXPECT_NEAR(
      last([](const Feedback& feedback) { return -rules::backward(feedback); }, "layer0.angle"),
      180, 1e-3);
  EXPECT_TRUE(std::isnan(last(rules::frozen, "layer0.angle")));
  EXPECT_EQ(last(rules::frozen, "layer0.dead"), 0.25);
  EXPECT_EQ(last(rules::frozen, "layer0.flipping"), 0);
  EXPECT_GT(last(rules::backward, "layer0.flipping"), 0);
}

TEST(Network, VerySparseRowsGetTheGradientOfDenseRowsAndMoveOnlyTheirColumns) {
  torch::manual_seed(0);
  const at::Tensor x = torch::randn({40, 2000}, torch::kDouble) * (torch::rand({40, 2000}) < 0.01);
  const at::Tensor y = torch::arange(40) % 2;
  const auto check = [&](auto network) {
    network->to(torch::kDouble);
    network->fit(x.to_sparse_csr(), y, FitOptions().max_epochs(1));
    const at::Tensor& weight = network->layers[0]->weight;
    network->backward(x, y);
    const std::vector<double> dense = values(weight.grad());
    network->zero_grad();
    network->backward(x.to_sparse_csr(), y);
    EXPECT_THAT(values(weight.grad()), are(dense, 1e-12));

    const at::Tensor before = weight.clone();
    network->fit(x.to_sparse_csr(), y, FitOptions().max_epochs(30));
    EXPECT_TRUE(weight.ne(before).any(0).equal(x.any(0)));
    EXPECT_TRUE(weight.is_contiguous());
    EXPECT_EQ(fraction_right(*network, x, y), 1);
  };
  check(MultilayerPerceptron(
      NetworkOptions(2000).hidden({32}).weight_decay(0).batch_size(10).init_seed(0)));
  check(BackpropNetwork(
      BackpropNetworkOptions(2000).hidden({32}).weight_decay(0).batch_size(10).init_seed(0)));
}

}  // namespace
}  // namespace perceptron
