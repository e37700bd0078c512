#include <perceptron/nn.h>

#include <iostream>

int main() {
  const auto x = torch::tensor({{2.0, 1.0}, {1.0, 3.0}, {-1.0, -1.0}, {0.0, -2.0}, {1.0, -1.0}});
  const auto y = torch::tensor({1, 1, -1, -1, -1});

  perceptron::Perceptron layer(/*in_features=*/2);
  const auto history = layer->fit(x, y, perceptron::FitOptions().max_epochs(100).seed(1));

  std::cout << *layer << '\n'
            << "converged: " << std::boolalpha << history.converged() << '\n'
            << "f(3, 2) = " << layer(torch::tensor({3.0, 2.0})).item<float>() << '\n'
            << "margin: " << layer->margin(x, y) << '\n'
            << "best possible: " << perceptron::max_margin(x, y).margin << '\n';
}
