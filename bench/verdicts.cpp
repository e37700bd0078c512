// How often `compare` is right, by simulation. `scripts/bench verdicts` runs it.
//
// Rows are normal, and labels follow a logistic model. The true gain of `logistic` over another
// model is their mean difference over many fresh samples. For false stars, two models of equal
// quality each see one half of the features, and the halves are alike.

#include <fmt/format.h>

#include "simulation.h"

int main(int argc, char** argv) {
  using perceptron::Metric;
  const int64_t datasets = argc > 1 ? std::stoll(argv[1]) : 300;
  fmt::print("\n## Verdicts on {} simulated tables each\n{:<76}{:>12}{:>10}{:>8}\n", datasets, "",
             "false stars", "coverage", "power");
  const std::vector<simulation::Case> cases{
      {40, 2, 0.5, "perceptron"},
      {100, 2, 0.5, "svm"},
      {100, 10, 0.5, "perceptron"},
      {100, 50, 0.5, "averaged"},
      {300, 10, 0.5, "perceptron"},
      {300, 10, 0.5, "svm"},
      {300, 10, 0.1, "perceptron"},
      {300, 50, 0.5, "logistic:C=0.001"},
      {1000, 10, 0.5, "perceptron"},
      {1000, 10, 0.5, "averaged"},
      {300, 10, 0.1, "perceptron", Metric::kBalancedAccuracy},
      {300, 10, 0.1, "averaged", Metric::kF1},
      {300, 10, 0.5, "perceptron", Metric::kAuc},
      {1000, 10, 0.03, "svm", Metric::kAveragePrecision},
      {300, 10, 0.5, "logistic:C=0.03", Metric::kLogLoss},
      {300, 10, 0.5, "perceptron", Metric::kAccuracy, /*test_set=*/true},
      {1000, 10, 0.1, "perceptron", Metric::kAccuracy, /*test_set=*/true},
      {300, 10, 0.5, "multilayer:hidden=16:epochs=20", Metric::kAccuracy, false, /*splits=*/10},
      {300, 10, 0.5, "backprop:hidden=16:epochs=20", Metric::kAccuracy, /*test_set=*/true}};
  for (const simulation::Case& one : cases) {
    const simulation::Rates rates = simulation::run(one, datasets);
    fmt::print(
        "{:<76}{:>11.1f}%{:>9.1f}%{:>7.0f}%\n",
        fmt::format("{}x{}, {}% positive, {}, {}{}", one.rows, one.features, 100 * one.positives,
                    one.model, name_of(one.metric), one.test_set ? ", --test" : ""),
        100 * rates.false_stars, 100 * rates.coverage, 100 * rates.power);
    std::fflush(stdout);
  }
}
