// The whole perceptron, in plain LibTorch. The library's layer learns the very same weights.

#include <torch/nn/module.h>

#include <iostream>

struct Perceptron : torch::nn::Module {
  explicit Perceptron(int64_t features)
      : w(register_parameter("w", torch::zeros({features}), /*requires_grad=*/false)),
        b(register_parameter("b", torch::zeros({}), /*requires_grad=*/false)) {}

  /// f(x) = sign(w·x + b), with sign(0) = +1.
  torch::Tensor forward(const torch::Tensor& x) const {
    return torch::where(x.matmul(w) + b >= 0, 1.0, -1.0);
  }

  /// One pass over the rows x, whose labels y are ±1. Returns the number of mistakes.
  int epoch(const torch::Tensor& x, const torch::Tensor& y) {
    int mistakes = 0;
    for (int64_t i = 0; i < x.size(0); ++i) {
      if ((y[i] * (x[i].dot(w) + b)).item<double>() > 0) continue;  // on the right side
      w += y[i] * x[i];  // The rule: move the boundary toward the row's own side.
      b += y[i];
      ++mistakes;
    }
    return mistakes;
  }

  torch::Tensor w, b;
};

#ifndef PERCEPTRON_TESTING  // The tests include this file, and have their own main.
int main() {
  const auto x = torch::tensor({{0.0, 0.0}, {0.0, 1.0}, {1.0, 0.0}, {1.0, 1.0}});
  const auto y = torch::tensor({-1.0, -1.0, -1.0, 1.0});  // AND

  Perceptron model(2);
  for (int epoch = 1, mistakes = 1; mistakes > 0; ++epoch) {
    mistakes = model.epoch(x, y);
    std::cout << "epoch " << epoch << "   mistakes " << mistakes << "   w = (" << model.w[0].item()
              << ", " << model.w[1].item() << ")   b = " << model.b.item() << '\n';
  }
  std::cout << "f(1, 1) = " << model.forward(x[3]).item() << '\n';
}
#endif
