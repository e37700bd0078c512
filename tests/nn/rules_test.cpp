// A network's gradients against autograd, and each other rule against its paper.

#include <perceptron/nn.h>
#include <torch/optim/adamw.h>
#include <torch/optim/rmsprop.h>
#include <torch/optim/sgd.h>

#include "tensors.h"

namespace perceptron {
namespace {

constexpr std::array kActivations{Activation::kSign, Activation::kTanh, Activation::kRelu};

/// A sign has the gradient of z − z·|z| / 2 between −1 and 1, where z is the score over its row's
/// root mean square.
at::Tensor activated(Activation activation, const at::Tensor& scores) {
  if (activation != Activation::kSign)
    return activation == Activation::kTanh ? scores.tanh() : scores.relu();
  const at::Tensor flat = scores.flatten(1);
  const at::Tensor rms = flat.detach().square().mean(1, /*keepdim=*/true).sqrt();
  const at::Tensor z = (flat / rms).clamp(-1, 1);
  const at::Tensor smooth = (rms * (z - z * z.abs() / 2)).view_as(scores);
  return perceptron::sign(scores) + (smooth - smooth.detach());
}

/// Half the multiclass squared hinge, which turns linear at a shortfall of 2.
at::Tensor hinge_loss(const at::Tensor& scores, const at::Tensor& y) {
  const at::Tensor shortfalls =
      (1 + scores - scores.gather(1, y.unsqueeze(1))).relu() * (1 - at::one_hot(y, scores.size(1)));
  return at::huber_loss(shortfalls, at::zeros_like(scores), at::Reduction::Sum, 2) / y.numel();
}

/// The gradients of the same network, written with LibTorch's own operators.
std::vector<at::Tensor> autograd_gradients(const Network& network, at::Tensor x,
                                           const at::Tensor& y) {
  std::vector<at::Tensor> leaves;
  for (const auto& layer : network.layers) {
    if (!leaves.empty()) x = activated(network.options.activation(), x);
    const at::Tensor w = leaves.emplace_back(layer->weight.clone().requires_grad_());
    const at::Tensor b = leaves.emplace_back(layer->bias.clone().requires_grad_());
    const auto* const conv = dynamic_cast<const ConvPerceptronImpl*>(layer.get());
    x = conv != nullptr
            ? at::max_pool2d(at::conv2d(x, w, b, 1, w.size(2) / 2), conv->options.pool())
            : at::linear(x.flatten(1), w, b);
  }
  (network.options.output_error() ? at::cross_entropy_loss(x, y) : hinge_loss(x, y)).backward();
  for (at::Tensor& leaf : leaves) leaf = leaf.grad();
  return leaves;
}

/// In double, with an output layer that is not zero.
template <class Holder>
Holder started(Holder network) {
  network->to(torch::kDouble);
  network->layers.back()->weight.normal_(0, 0.7);
  return network;
}

TEST(Rules, BackwardAndBackpropBothEqualAutogradsGradient) {
  const auto conv = [](int64_t in, int64_t out, int64_t size, int64_t pool) {
    return ConvPerceptron(ConvPerceptronOptions(in, out).kernel_size(size).pool(pool).image({9, 8}))
        .ptr();
  };
  torch::manual_seed(0);
  const at::Tensor x = torch::randn({30, 2, 9, 8}, torch::kDouble);
  const auto check = [&](auto network) {
    at::Tensor y = network->predict(x);  // Some rows are right, and so may be skipped.
    y.slice(0, 0, 15) = torch::arange(15) % 3;
    const std::vector<at::Tensor> expected = autograd_gradients(*network, x, y);
    EXPECT_EQ(network->backward(x, y), network->predict(x).ne(y).sum().template item<int64_t>());
    for (size_t i = 0; i < expected.size(); ++i) {
      EXPECT_GT(expected[i].abs().max().item<double>(), 1e-4);
      EXPECT_THAT(values(network->parameters()[i].grad()), are(values(expected[i]), 1e-10)) << i;
    }
  };
  const auto images = MultilayerPerceptronOptions(144, 3).image({9, 8, 2});
  using Options = MultilayerPerceptronOptions;
  for (const Activation activation : kActivations) {
    for (Options options :
         {Options(images).convolutions({19, 6}).hidden({15, 7}),
          Options(images).convolutions({4, 5}).pools({1, 2}).hidden({}),
          Options(images).convolutions({3}).output_error(output_errors::cross_entropy),
          Options(144, 3).layers({conv(2, 8, 5, 1), conv(8, 3, 3, 3), Perceptron(18, 3).ptr()})}) {
      check(started(MultilayerPerceptron(options.activation(activation))));
      for (const auto& layer : options.layers())
        dynamic_cast<torch::nn::Module&>(*layer).zero_grad();
      check(started(BackpropNetwork(options)));
    }
  }
}

/// The errors of a network with two tanh layers, as each rule's paper gives them.
TEST(Rules, EachEqualsItsPaper) {
  torch::manual_seed(0);
  const at::Tensor x = torch::randn({20, 5}, torch::kDouble);
  const at::Tensor y = torch::arange(20) % 3;
  const auto error_of = [&](const at::Tensor& scores) {
    return scores.softmax(1) - at::one_hot(y);
  };
  for (const auto rule :
       {rules::feedback_alignment, rules::sign_symmetry, rules::direct, rules::local}) {
    auto network = started(MultilayerPerceptron(MultilayerPerceptronOptions(5, 3)
                                                    .hidden({9, 4})
                                                    .activation(Activation::kTanh)
                                                    .output_error(output_errors::cross_entropy)
                                                    .rule(rule)));
    network->backward(x, y);
    std::vector<at::Tensor> h{x};
    for (int l = 0; l < 2; ++l) h.push_back(network->layers[l]->row_scores(h.back()).tanh());
    const at::Tensor e = error_of(network->layers[2]->row_scores(h[2]));
    at::Tensor delta = e;
    for (int l = 1; l >= 0; --l) {
      const at::Tensor& above = network->layers[l + 1]->weight;
      const at::Tensor& fixed = network->hidden[l].random_matrix;
      if (rule == rules::feedback_alignment)
        delta = delta.mm(network->hidden[l].rule_state) / std::sqrt(above.size(1));
      if (rule == rules::sign_symmetry) delta = delta.mm(above.sign()) / std::sqrt(above.size(1));
      if (rule == rules::direct) delta = e.mm(fixed);
      if (rule == rules::local) delta = error_of(h[l + 1].mm(fixed.t())).mm(fixed);
      delta = delta * (1 - h[l + 1].square());
      EXPECT_THAT(values(network->layers[l]->weight.grad()),
                  are(values(delta.t().mm(h[l]) / 20), 1e-12));
    }
  }
}

// The class depends on two of twenty features, which random hidden units mostly miss.
TEST(Rules, EachBeatsFrozenOnHeldOutRowsAtDepthsOneAndThree) {
  torch::manual_seed(0);
  const at::Tensor x = torch::randn({4000, 20});
  const at::Tensor y = x.select(1, 0).gt(0) + 2 * x.select(1, 1).abs().gt(0.7);
  for (const size_t depth : {1, 3}) {
    const auto held_out = [&](const HiddenRule& rule) {
      MultilayerPerceptron network(MultilayerPerceptronOptions(20, 4)
                                       .hidden(std::vector<int64_t>(depth, 48))
                                       .rule(rule)
                                       .init_seed(0));
      network->fit(x.slice(0, 0, 3000), y.slice(0, 0, 3000));
      return network->predict(x).eq(y).slice(0, 3000).mean(at::kDouble).item<double>();
    };
    const double frozen = held_out(rules::frozen);
    for (const auto rule : {rules::backward, rules::feedback_alignment, rules::sign_symmetry,
                            rules::direct, rules::local})
      EXPECT_GT(held_out(rule), frozen + 0.1) << depth;
  }
}

// On centered rows of unit variance, with 16 inputs to the output layer, every tensor's scale is 1.
TEST(Optimizers, AStepEqualsBackwardAndThenLibTorchsOptimizer) {
  namespace optim = torch::optim;
  torch::manual_seed(0);
  at::Tensor x = torch::randn({40, 6}, torch::kDouble);
  x = (x - x.mean(0)) / x.std({0}, /*unbiased=*/false);
  const at::Tensor y = torch::arange(40) % 3;
  for (const Optimizer kind : {Optimizer::kAdam, Optimizer::kSgd, Optimizer::kRmsprop}) {
    const auto options = MultilayerPerceptronOptions(6, 3)
                             .hidden({9, 16})
                             .activation(Activation::kTanh)
                             .optimizer(kind)
                             .lr(0.01)
                             .weight_decay(0)
                             .init_seed(0);
    auto own = in_double(MultilayerPerceptron(options));
    auto other = in_double(MultilayerPerceptron(options));
    const std::vector<at::Tensor> tensors = other->parameters();
    optim::AdamW adam(tensors, optim::AdamWOptions(0.01).betas({0.9, 0.99}).weight_decay(0));
    optim::SGD sgd(tensors, optim::SGDOptions(0.01).momentum(0.9));
    optim::RMSprop rmsprop(tensors, optim::RMSpropOptions(0.01));
    optim::Optimizer& optimizer =
        *std::array<optim::Optimizer*, 3>{&adam, &sgd, &rmsprop}.at(static_cast<size_t>(kind));
    for (int step = 0; step < 5; ++step) {
      optimizer.zero_grad();
      EXPECT_EQ(other->backward(x, y), own->step(x, y));
      optimizer.step();
    }
    EXPECT_THAT(values(own->decision_function(x)), are(values(other->decision_function(x)), 1e-6));
  }
}

TEST(Optimizers, WeightDecayShrinksTheWeightsAndNotTheBiases) {
  for (const Optimizer kind : {Optimizer::kAdam, Optimizer::kSgd, Optimizer::kRmsprop}) {
    Perceptron layer(2);
    layer->weight.fill_(10);
    layer->bias.fill_(10);
    MultilayerPerceptron network(MultilayerPerceptronOptions(2)
                                     .layers({layer.ptr()})
                                     .optimizer(kind)
                                     .lr(0.5)
                                     .weight_decay(0.2));
    EXPECT_EQ(network->step(torch::zeros({1, 2}), torch::ones(1)), 0);  // It has no error.
    EXPECT_THAT(values(at::cat({layer->weight[0], layer->bias})), are({9, 9, 10}, 1e-5));
  }
}

// Oja's (1982) rule, w += rate · y·(x − y·w), ends on the first principal component at length 1.
TEST(Rules, ATermOfTheRulesOwnMakesOjasRule) {
  torch::manual_seed(0);
  const at::Tensor x = torch::randn({500, 3}) * torch::tensor({1.0, 3.0, 0.5});
  const auto oja = [](const Feedback& feedback) {
    const at::Tensor y = feedback.input.mm(feedback.weight.t());
    feedback.add_to_step(y.t().mm(feedback.input));
    feedback.add_to_step(-y.square().sum(0).unsqueeze(1) * feedback.weight);
    return at::Tensor();
  };
  MultilayerPerceptron network(MultilayerPerceptronOptions(3)
                                   .hidden({1})
                                   .rule(oja)
                                   .optimizer(Optimizer::kSgd)
                                   .lr(0.01)
                                   .weight_decay(0));
  network->fit(x, torch::arange(500) % 2);
  EXPECT_THAT(values(network->layers[0]->weight.abs()), are({0, 1, 0}, 0.05));
}

/// Counts the rows whose error it is asked to add up.
struct CountingLayer : PerceptronImpl {
  using PerceptronImpl::PerceptronImpl;
  at::Tensor weight_step(const Trace& trace, const at::Tensor& error) const override {
    rows = error.size(0);
    return PerceptronImpl::weight_step(trace, error);
  }
  mutable int64_t rows = -1;
};

TEST(Rules, OnlyARuleThatAllowsItSkipsTheRowsThatAreRight) {
  const auto rows_sent_back = [](MultilayerPerceptronOptions options) {
    const auto hidden = std::make_shared<CountingLayer>(2, 1);
    Perceptron output(1);
    hidden->weight.copy_(torch::tensor({{2.0, 0.0}}));
    hidden->bias.fill_(-1);
    output->weight.fill_(5);  // The network answers with the first feature, by a wide margin.
    MultilayerPerceptron(options.layers({hidden, output.ptr()}))
        ->backward(gate_inputs(), torch::tensor({0, 0, 0, 1}));
    return hidden->rows;
  };
  using Options = MultilayerPerceptronOptions;
  const auto mine = [](const Feedback& feedback) { return rules::backward(feedback); };
  EXPECT_EQ(rows_sent_back(Options(2)), 1);
  EXPECT_EQ(rows_sent_back(Options(2).rule(rules::direct)), 1);
  EXPECT_EQ(rows_sent_back(Options(2).rule(rules::local)), 4);
  EXPECT_EQ(rows_sent_back(Options(2).rule(mine)), 4);
  EXPECT_EQ(rows_sent_back(Options(2).rule(mine).skip_right_rows(true)), 1);
}

}  // namespace
}  // namespace perceptron
