// A new way to give hidden layers their error, beside the three that are built in.

#include <fmt/format.h>
#include <perceptron/perceptron.h>

namespace {

/// Sign symmetry: the error comes back through only the signs of the weights above.
torch::Tensor sign_symmetry(const perceptron::Feedback& feedback) {
  const auto& weight = feedback.next_weight;                // [next width, width]
  const auto coarse = weight.sign() * weight.abs().mean();  // of the same size on the whole
  const auto near_threshold = feedback.scores.abs() < 1;    // [N, width]
  return feedback.next_error.mm(coarse) * near_threshold;
}

}  // namespace

int main() {
  const auto train = perceptron::make_moons(/*rows=*/400, /*seed=*/0);
  const auto test = perceptron::make_moons(4000, 1);
  const std::vector<std::pair<std::string, perceptron::HiddenRule>> rules{
      {"frozen", perceptron::rules::frozen},
      {"backward", perceptron::rules::backward},
      {"direct", perceptron::rules::direct},
      {"sign symmetry", sign_symmetry}};

  constexpr int kSeeds = 5;
  fmt::print("Two moons, hidden layers of 64 and 32: mean test accuracy over {} seeds\n", kSeeds);
  for (const auto& [name, rule] : rules) {
    double sum = 0;
    for (int seed = 0; seed < kSeeds; ++seed) {
      perceptron::MultilayerPerceptron model(
          perceptron::MultilayerPerceptronOptions(2).hidden({64, 32}).rule(rule).init_seed(seed));
      model->to(torch::kDouble);
      model->fit(train.x, train.y, perceptron::FitOptions().max_epochs(200).seed(seed));
      sum += perceptron::accuracy(model->predict(test.x), test.y);
    }
    fmt::print("  {:<15}{:5.1f}%\n", name, 100 * sum / kSeeds);
  }
}
