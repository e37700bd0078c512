// No line separates XOR. A kernel does it, and so does a second layer.

#include <fmt/format.h>
#include <perceptron/perceptron.h>

namespace {

/// Two hidden units on the four corners: their lines, and where they send each corner.
void show_hidden_units(perceptron::Figure& figure) {
  const auto x = torch::tensor({{-1.0, -1.0}, {-1.0, 1.0}, {1.0, -1.0}, {1.0, 1.0}});
  const auto y = torch::tensor({0, 1, 1, 0});
  for (uint64_t seed = 0; seed < 100; ++seed) {  // Two units can end in a local minimum.
    perceptron::MultilayerPerceptron network(
        perceptron::MultilayerPerceptronOptions(2).hidden({2}).init_seed(seed));
    network->fit(x, y);
    if (!network->predict(x).equal(y)) continue;
    fmt::print("Two hidden units solve the four corners at try {}.\n", seed + 1);

    const auto line = [&](size_t layer, int64_t unit) {
      return torch::cat(
          {network->layers[layer]->weight[unit], network->layers[layer]->bias[unit].view({1})});
    };
    auto inputs = perceptron::plane(2 * x, "Two hidden units' lines");
    perceptron::add_points(inputs, x, y);
    perceptron::add_line(inputs, line(0, 0), {.color = 0xD62728}, "hidden unit 1");
    perceptron::add_line(inputs, line(0, 1), {.color = 0xF28E00, .dash = 1}, "hidden unit 2");

    auto hidden = perceptron::plane(2 * x, "In hidden space, two corners meet");
    hidden.x.label = "hidden unit 1";
    hidden.y.label = "hidden unit 2";
    perceptron::add_points(hidden, perceptron::sign(network->layers[0]->row_scores(x)), y);
    perceptron::add_line(hidden, line(1, 0), {}, "boundary");
    figure.panels.insert(figure.panels.end(), {inputs, hidden});
    return;
  }
}

}  // namespace

int main() {
  const auto train = perceptron::make_xor(/*rows=*/200, /*seed=*/0);
  const auto test = perceptron::make_xor(2000, 1);
  const auto x = train.x.to(torch::kFloat);

  perceptron::Figure figure{.title = "XOR", .columns = 3, .panel_width = 340, .panel_height = 340};
  const auto show = [&](const std::string& name, perceptron::Classifier& model) {
    model.fit(x, train.y);
    const double right =
        100 * perceptron::accuracy(model.predict(test.x.to(torch::kFloat)), test.y);
    fmt::print("{:<12}{:5.1f}% of new rows right\n", name, right);

    auto& panel =
        figure.panels.emplace_back(perceptron::plane(x, fmt::format("{}: {:.1f}%", name, right)));
    perceptron::add_regions(panel, model);
    perceptron::add_points(panel, x, train.y);
    perceptron::add_boundary(panel, model, {}, "boundary");
  };

  show("one layer", *perceptron::Perceptron(2));
  show("RBF kernel", *perceptron::KernelPerceptron(2));
  show("two layers",
       *perceptron::MultilayerPerceptron(perceptron::MultilayerPerceptronOptions(2).init_seed(0)));

  show_hidden_units(figure);

  perceptron::save_figure(figure, "xor.png");
  fmt::print("Figure: xor.png\n");
}
