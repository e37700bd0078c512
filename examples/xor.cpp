// No line separates XOR. A kernel does it, and so does a second layer.

#include <fmt/format.h>
#include <perceptron/perceptron.h>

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

  perceptron::save_figure(figure, "xor.png");
  fmt::print("Figure: xor.png\n");
}
