// One perceptron learns AND, OR and NAND. It cannot learn XOR, and the solver shows why.

#include <fmt/format.h>
#include <perceptron/nn.h>

int main() {
  const auto x = torch::tensor({{0.0, 0.0}, {0.0, 1.0}, {1.0, 0.0}, {1.0, 1.0}});
  const std::vector<std::pair<std::string, std::vector<int64_t>>> gates{
      {"AND", {0, 0, 0, 1}}, {"OR", {0, 1, 1, 1}}, {"NAND", {1, 1, 1, 0}}, {"XOR", {0, 1, 1, 0}}};

  for (const auto& [name, outputs] : gates) {
    const auto y = torch::tensor(outputs);
    perceptron::Perceptron gate(2);
    const auto history = gate->fit(x, y, perceptron::FitOptions().shuffle(false));

    if (history.converged()) {
      fmt::print("{:<5} learned in {:>2} updates: sign({:g}·a {:+g}·b {:+g})\n", name,
                 history.updates(), gate->weight[0][0].item<float>(),
                 gate->weight[0][1].item<float>(), gate->bias.item<float>());
      continue;
    }
    fmt::print("{:<5} not learned: still {} mistakes an epoch after {} epochs.\n", name,
               history.mistakes.back(), history.epochs());

    const auto evidence = perceptron::separability(x, y);
    if (evidence.answer != perceptron::Separable::kNo) continue;
    const auto point = (evidence.hull_weights * y).matmul(x.to(torch::kDouble));
    fmt::print(
        "      No line can: ({:g}, {:g}) is a mean of its 0s and also a mean of its 1s,\n"
        "      so it would have to lie on both sides. The xor example shows two ways out.\n",
        point[0].item<double>(), point[1].item<double>());
  }
}
