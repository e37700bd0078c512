#include <perceptron/nn.h>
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

/// Each weight's and bias's straight-through gradient, by autograd through LibTorch's own layers.
/// The units' gain and shift are read from the scores that the network gave its rule.
std::vector<at::Tensor> autograd_steps(const MultilayerPerceptronImpl& network, const at::Tensor& x,
                                       const at::Tensor& y, const std::vector<at::Tensor>& seen) {
  std::vector<at::Tensor> weights;
  at::Tensor input = x;
  for (size_t l = 0;; ++l) {
    const SignLayer& layer = *network.layers[l];
    const at::Tensor& w = weights.emplace_back(layer.weight.clone().requires_grad_());
    at::Tensor scores;
    if (const auto* const conv = dynamic_cast<const ConvPerceptronImpl*>(&layer)) {
      const auto [height, width] = *conv->options.image();
      const at::Tensor images = input.reshape({x.size(0), height, width, -1}).permute({0, 3, 1, 2});
      scores =
          at::max_pool2d(at::conv2d(images, w, layer.bias, 1, w.size(2) / 2), conv->options.pool())
              .permute({0, 2, 3, 1});
    } else {
      scores = at::linear(input, w, layer.bias);
      const at::Tensor offset = at::linear(input.mean(0).detach(), w);
      if (l == seen.size()) scores -= offset - offset.detach();  // The output's input is centered.
    }
    if (l == seen.size()) {
      (-at::huber_loss((1 - (2 * at::one_hot(y) - 1) * scores).relu(), at::zeros_like(scores),
                       at::Reduction::Sum, 2))
          .backward();
      break;
    }
    const at::Tensor z = seen[l].reshape({-1, w.size(0)});
    const at::Tensor standard =
        at::batch_norm(scores.reshape(z.sizes()), {}, {}, {}, {}, true, 0, 1e-24, false);
    input = perceptron::sign(standard * z.std({0}, false) + z.mean(0), /*straight_through=*/true)
                .reshape({x.size(0), -1});
  }
  for (at::Tensor& w : weights) w = w.grad();
  return weights;
}

TEST(Network, TheBackwardRuleIsAutogradsStraightThroughGradient) {
  torch::manual_seed(0);
  const at::Tensor x = torch::randn({30, 9 * 8 * 2}, torch::kDouble);
  const at::Tensor y = torch::arange(30) % 3;
  const auto conv = [](int64_t in, int64_t out, int64_t size, int64_t pool) {
    return ConvPerceptron(ConvPerceptronOptions(in, out).kernel_size(size).pool(pool).image({9, 8}))
        .ptr();
  };
  for (NetworkOptions options :
       {NetworkOptions(144, 3).hidden({20, 7}),
        NetworkOptions(144, 3).convolutions({19, 6}).image({9, 8, 2}).hidden({5}),
        NetworkOptions(144, 3).layers(
            {conv(2, 8, 5, 1), conv(8, 3, 3, 3), Perceptron(18, 3).ptr()})}) {
    std::vector<at::Tensor> seen;
    options.noise(0).rule([&](const Feedback& feedback) {
      seen.insert(seen.begin(), feedback.scores);
      return rules::backward(feedback);
    });
    MultilayerPerceptron network = in_double(MultilayerPerceptron(options));
    for (int step = 0; step < 5; ++step) network->step(x, y);  // The output starts at zero.
    const auto before = std::dynamic_pointer_cast<MultilayerPerceptronImpl>(network->clone());
    seen.clear();
    network->step(x, y);
    const std::vector<at::Tensor> expected = autograd_steps(*before, x, y, seen);
    for (size_t l = 0; l < expected.size(); ++l) {
      const at::Tensor taken = network->layers[l]->weight - before->layers[l]->weight;
      EXPECT_THAT(values(taken / taken.norm()), are(values(expected[l] / expected[l].norm()), 1e-4))
          << l;
      if (l < seen.size()) {
        EXPECT_NEAR(taken.square().mean().sqrt().item<double>(),
                    options.lr() * (1 + static_cast<double>(taken.size(0)) / 128), 1e-9);
      }
    }
  }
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

TEST(Network, SolvesXorAlwaysWithFourUnitsAndMostlyWithTwo) {
  const at::Tensor y = torch::tensor({0, 1, 1, 0});
  const auto solved = [&](int64_t units, int seeds) {
    int count = 0;
    for (int seed = 0; seed < seeds; ++seed) {
      MultilayerPerceptron network(NetworkOptions(2).hidden({units}).init_seed(seed));
      network->fit(gate_inputs(), y);
      if (network->predict(gate_inputs()).equal(y)) ++count;
    }
    return count;
  };
  EXPECT_EQ(solved(4, 10), 10);
  EXPECT_GE(solved(2, 30),
            11);  // Two deviations under a half, since rounding can change any one run.
}

TEST(Network, EveryRuleThatLearnsDoesSoAtDepthsOneAndFour) {
  const auto [x, y] = quadrants();
  for (const auto rule : {rules::backward, rules::feedback_alignment, rules::sign_symmetry,
                          rules::direct, rules::local}) {
    for (const size_t depth : {1, 4}) {
      MultilayerPerceptron network(
          NetworkOptions(2).hidden(std::vector<int64_t>(depth, 64)).rule(rule).init_seed(0));
      EXPECT_FALSE(network->fit(x, y, FitOptions().max_epochs(100)).collapsed);
      EXPECT_GE(fraction_right(*network, x, y), 0.9) << depth;
    }
  }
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
          .noise(0)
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
    EXPECT_TRUE(feedback.input.equal(x) && feedback.targets.flatten().gt(0).equal(y));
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
        NetworkOptions(2).layers({hidden.ptr(), Perceptron(4).ptr()}).rule(rule));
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

TEST(Network, AStepOnVerySparseRowsEqualsOneOnDenseRows) {
  torch::manual_seed(0);
  const at::Tensor x = torch::randn({40, 2000}, torch::kDouble) * (torch::rand({40, 2000}) < 0.01);
  const at::Tensor y = torch::arange(40) % 2;
  std::vector<std::vector<double>> weights;
  for (const at::Tensor& rows : {x, x.to_sparse_csr()}) {
    auto network = in_double(MultilayerPerceptron(NetworkOptions(2000).hidden({8}).init_seed(0)));
    for (int step = 0; step < 3; ++step) network->step(rows, y);
    weights.push_back(values(network->layers[0]->weight));
  }
  EXPECT_THAT(weights[0], are(weights[1], 1e-9));
}

}  // namespace
}  // namespace perceptron
