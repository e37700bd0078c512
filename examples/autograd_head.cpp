// Two ways to live with autograd. A body with a Sign in it trains by backpropagation, through the
// straight-through gradient. On top of it, a Perceptron head learns by its own rule.

#include <fmt/format.h>
#include <perceptron/perceptron.h>
#include <torch/nn/modules/container/sequential.h>
#include <torch/nn/modules/linear.h>
#include <torch/optim/adam.h>

int main() {
  torch::manual_seed(0);
  const auto train = perceptron::make_circles(/*rows=*/400, /*seed=*/0);
  const auto test = perceptron::make_circles(4000, 1);
  const auto x = 3 * train.x.to(torch::kFloat);
  const auto y = (2 * train.y - 1).unsqueeze(1);

  torch::nn::Sequential body(torch::nn::Linear(2, 64),
                             perceptron::Sign(perceptron::SignOptions().straight_through(true)));
  perceptron::Perceptron head(perceptron::PerceptronOptions(64).lr(0.05).required_margin(1));

  // The optimizer may be given the head's weights too. They never have a gradient, so it skips
  // them.
  torch::nn::Sequential network;
  network->extend(*body);
  network->push_back(head);
  torch::optim::Adam optimizer(network->parameters(), /*lr=*/0.02);

  for (int step = 0; step <= 300; ++step) {
    const auto features = body->forward(x);
    const auto loss = torch::relu(1 - y * head->decision_function(features)).mean();
    head->update(features, y);  // It leaves the graph alone, so backward still works below.

    optimizer.zero_grad();
    loss.backward();
    optimizer.step();

    if (step % 50 != 0) continue;
    const auto signs = network->forward(3 * test.x.to(torch::kFloat)).squeeze(1);
    fmt::print("step {:>3}   hinge loss {:.3f}   test accuracy {:.1f}%\n", step, loss.item<float>(),
               100 * perceptron::accuracy(signs, 2 * test.y - 1));
  }
}
