// The forward-forward algorithm (Hinton, 2022) in sign layers. No error goes back. A row enters
// with a label beside it, and each layer learns by itself to be more active when that label is
// right.

#include <fmt/format.h>
#include <perceptron/perceptron.h>

namespace {

/// [N, 1]: a layer's goodness, which for sign units is how many more are on than off.
torch::Tensor goodness(const torch::Tensor& scores) {
  return perceptron::sign(scores).sum(1, /*keepdim=*/true);
}

/// The rule. The target is +1 where the label is right, and the goodness should then be high.
torch::Tensor forward_forward(const perceptron::Feedback& feedback) {
  const auto& y = feedback.targets;
  const auto error = y * torch::sigmoid(-y * goodness(feedback.scores) / 4);
  return feedback.near_threshold(error.expand_as(feedback.scores));
}

torch::Tensor with_labels(const torch::Tensor& x, const torch::Tensor& labels) {
  return torch::cat({x, torch::one_hot(labels, 2)}, 1).to(torch::kFloat);
}

}  // namespace

int main() {
  const auto train = perceptron::make_moons(/*rows=*/1000, /*seed=*/0);
  const auto test = perceptron::make_moons(4000, 1);
  perceptron::MultilayerPerceptron network(perceptron::MultilayerPerceptronOptions(4)
                                               .hidden({64, 64})
                                               .rule(forward_forward)
                                               .init_seed(0));

  // Each row comes twice: with its own label, and with the wrong one.
  const auto rows = torch::cat({with_labels(train.x, train.y), with_labels(train.x, 1 - train.y)});
  const auto is_right = torch::arange(2 * train.size()) < train.size();
  network->fit(rows, is_right, perceptron::FitOptions().max_epochs(100));

  // To classify, try each label and add up the layers' goodness. The output layer takes no part.
  const auto total_goodness = [&](int64_t label) {
    auto input = with_labels(test.x, torch::full({test.size()}, label));
    auto total = torch::zeros({test.size(), 1});
    for (size_t l = 0; l < network->hidden.size(); ++l) {
      const auto scores = network->layers[l]->row_scores(input);
      total += goodness(scores);
      input = perceptron::sign(scores);
    }
    return total;
  };
  const auto predicted = torch::cat({total_goodness(0), total_goodness(1)}, 1).argmax(1);
  fmt::print("Two moons by forward-forward: {:.1f}% of new rows right\n",
             100 * perceptron::accuracy(predicted, test.y));
}
