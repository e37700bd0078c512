// Walks through "The perceptron, the embryo of deep learning" (Blue Geek, 2020), step by step.
//
//     scripts/example blog [FILE]    two features and a label on each row; by default our sample

#include <fmt/format.h>
#include <perceptron/perceptron.h>

namespace {

perceptron::Panel scatter(const torch::Tensor& x, const torch::Tensor& y, const torch::Tensor& all,
                          const std::string& title) {
  perceptron::Panel panel = perceptron::plane(torch::cat({all, -all}), title);
  perceptron::add_points(panel, x, y);
  return panel;
}

/// The post's model: a truncated normal start, and a learning rate of 0.001.
perceptron::Perceptron posts_model(uint64_t seed) {
  perceptron::Perceptron model(perceptron::PerceptronOptions(2)
                                   .lr(0.001)
                                   .init(perceptron::Init::kTruncatedNormal)
                                   .init_seed(seed));
  model->to(torch::kDouble);
  return model;
}

void walk(const perceptron::Dataset& data) {
  if (data.schema.inputs != 2 || data.schema.classes.size() != 2) {
    throw perceptron::Error("this example needs two features and two classes.");
  }

  fmt::print("1. Shuffle, and keep 70% of the rows for training.\n");
  const auto order = perceptron::numpy_permutation(data.size(), 123);
  const auto train = data.select(order.slice(0, 0, data.size() * 7 / 10));
  const auto test = data.select(order.slice(0, train.size()));
  fmt::print("   {} training rows, {} test rows. The first are rows {}, {} and {}.\n", train.size(),
             test.size(), order[0].item<int64_t>(), order[1].item<int64_t>(),
             order[2].item<int64_t>());

  fmt::print("\n2. Standardize by the training rows.\n");
  perceptron::Standardize scaler(2);
  scaler->to(torch::kDouble);
  scaler->fit(train.x);
  const auto x = scaler(train.x);
  const auto test_x = scaler(test.x);
  const auto all_x = scaler(data.x);
  fmt::print("   mean      ({:.8f}, {:.8f})\n   deviation ({:.8f}, {:.8f})\n",
             scaler->mean[0].item<double>(), scaler->mean[1].item<double>(),
             scaler->scale[0].item<double>(), scaler->scale[1].item<double>());
  perceptron::save_figure({.panels = {scatter(train.x, train.y, data.x, "Original training set"),
                                      scatter(test.x, test.y, data.x, "Original test set"),
                                      scatter(x, train.y, all_x, "Standardized training set"),
                                      scatter(test_x, test.y, all_x, "Standardized test set")}},
                          "blog_data.png");
  fmt::print("   Figure: blog_data.png\n");

  fmt::print(
      "\n3. The post's recipe: 5 epochs, row by row. The loss is −Σ y·(w·x + b) over the "
      "mistakes.\n");
  perceptron::Perceptron model = posts_model(0);
  const auto describe = [&](const std::string& when) {
    fmt::print("   {:<9} loss {:8.4f}   training {:5.1f}%   test {:5.1f}%\n", when,
               model->objective(x, train.y), 100 * perceptron::accuracy(model->predict(x), train.y),
               100 * perceptron::accuracy(model->predict(test_x), test.y));
  };
  describe("start");
  for (int epoch = 1; epoch <= 5; ++epoch) {
    for (int64_t i = 0; i < train.size(); ++i) model->update(x[i], train.y[i]);
    describe(fmt::format("epoch {}", epoch));
  }
  perceptron::Figure boundaries{.panels = {scatter(x, train.y, all_x, "Training set"),
                                           scatter(test_x, test.y, all_x, "Test set")}};
  const auto draw = [&](const perceptron::Classifier& line, const char* style, const char* label) {
    for (auto& panel : boundaries.panels)
      perceptron::add_boundary(panel, line, perceptron::model_style(style), label);
  };
  draw(*model, "averaged", "after the post's 5 epochs");

  fmt::print("\n4. That recipe usually stops short.\n");
  int separated = 0;
  for (int seed = 0; seed < 1000; ++seed) {
    perceptron::Perceptron other = posts_model(seed);
    other->fit(x, train.y, perceptron::FitOptions().max_epochs(5).shuffle(false));
    if (other->margin(x, train.y) > 0) ++separated;
  }
  fmt::print("   It separates the training rows from {} of 1,000 random starts.\n", separated);

  fmt::print("\n5. Train on, until an epoch has no mistake.\n");
  const auto history =
      model->fit(x, train.y, perceptron::FitOptions().max_epochs(100'000).shuffle(false));
  fmt::print("   {} after {} more epochs.\n",
             history.converged() ? "Converged" : "Still not converged", history.epochs());
  describe("end");
  draw(*model, "perceptron", "trained further");

  if (perceptron::separability(x, train.y).answer == perceptron::Separable::kYes) {
    perceptron::LinearSVM widest(perceptron::LinearSVMOptions(2).C(INFINITY));
    widest->to(torch::kDouble);
    widest->fit(x, train.y);
    fmt::print(
        "\n6. It stops at the first separator, and not the best.\n   Its margin is {:.7f}, and the "
        "maximum is {:.7f}.\n",
        model->margin(x, train.y), widest->margin(x, train.y));
    draw(*widest, "max-margin", "maximum margin");
  }
  perceptron::save_figure(boundaries, "blog_boundary.png");
  fmt::print("   Figure: blog_boundary.png\n");
}

}  // namespace

int main(int argc, char** argv) try {
  walk(argc > 1 ? perceptron::read_dataset(argv[1]) : perceptron::builtin_sample());
} catch (const perceptron::Error& error) {
  fmt::print(stderr, "blog: {}\n", error.what());
  return 1;
}
