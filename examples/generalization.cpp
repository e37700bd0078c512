// Learning curves: the true test error of each model against the number of training rows. Every
// point is the mean over fresh training sets, each scored on a large fresh test set.

#include <fmt/format.h>
#include <perceptron/plots.h>

namespace {

constexpr int64_t kRepeats = 200;

/// Prints the table, and returns the panel.
perceptron::Panel learning_curves(const std::string& title, perceptron::FreshSamples samples,
                                  const std::vector<int64_t>& sizes) {
  const perceptron::CompareOptions options{
      .models = {"perceptron", "averaged", "logistic", "svm", "max-margin"}, .repeats = kRepeats};
  perceptron::Panel panel{.title = title,
                          .x = {.label = "training rows", .logarithmic = true},
                          .y = {.label = "test error, %", .logarithmic = true}};
  fmt::print("{}: test error in %, with its 95% interval\n{:>6}", title, "rows");
  for (const std::string& name : options.models) {
    fmt::print("{:>15}", name);
    panel.marks.push_back({perceptron::Shape::kLine, {}, perceptron::model_style(name), name});
  }

  for (const int64_t rows : sizes) {
    samples.train_rows = rows;
    const perceptron::Comparison comparison = perceptron::compare(samples, options);
    fmt::print("\n{:>6}", rows);
    for (size_t m = 0; m < options.models.size(); ++m) {
      const perceptron::Estimate& accuracy = comparison.models[m].test_accuracy;
      const auto x = static_cast<double>(rows);
      const double error = 100 * (1 - accuracy.mean());
      const double reach = 100 * (accuracy.interval().high - accuracy.mean());
      fmt::print("{:>15}", fmt::format("{:.2f} ± {:.2f}", error, reach));
      panel.marks[m].points.push_back({x, error});
      panel.marks.push_back({perceptron::Shape::kLine,
                             {{x, error - reach}, {x, error + reach}},
                             {.color = panel.marks[m].style.color},
                             ""});
    }
  }
  fmt::print("\n\n");
  return panel;
}

}  // namespace

int main() {
  const auto teacher = [](int64_t rows, uint64_t seed) {
    return perceptron::make_teacher(rows, seed, {.features = 20, .gap = 0.25});
  };
  const perceptron::Panel gap =
      learning_curves("A true gap, 20 features", {.generator = teacher}, {20, 40, 70, 150, 300});

  // The maximum margin needs separable rows, so the training sets are drawn until they are.
  const perceptron::Panel overlap = learning_curves(
      "Overlapping blobs, separable samples",
      {.generator = perceptron::make_blobs, .separable = true}, {10, 20, 40, 70, 150});

  perceptron::save_figure(
      {.title = "Learning curves, with 95% intervals", .panels = {gap, overlap}},
      "generalization.png");
  fmt::print("Figure: generalization.png\n");
}
