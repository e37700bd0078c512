// Four learning rules on one small convolutional network, beside the table of BioTorch (Sanfiz and
// Akrout, "Benchmarking the accuracy and robustness of feedback alignment algorithms", 2021).
//
//     scripts/example rules_table MNIST_DIR FASHION_MNIST_DIR

#include <fmt/format.h>
#include <perceptron/perceptron.h>

namespace {

struct Rule {
  const char* name;
  std::array<double, 2> published;  // test errors in %, from LeNet after 100 epochs
};

constexpr std::array<Rule, 4> kRules{{{"backward", {0.91, 9.20}},
                                      {"feedback-alignment", {1.70, 13.06}},
                                      {"sign-symmetry", {0.94, 9.69}},
                                      {"direct", {1.61, 12.81}}}};
constexpr std::array kDataSets{"MNIST", "Fashion-MNIST"};
constexpr std::string_view kNetwork = "multilayer:hidden=conv16+conv32+128:epochs=8";

void print_table(size_t column, const std::filesystem::path& folder) {
  const auto train = perceptron::read_dataset(folder / "train-images-idx3-ubyte.gz");
  const auto test = perceptron::read_dataset(folder / "t10k-images-idx3-ubyte.gz", train.schema,
                                             perceptron::Labelled::kYes);
  fmt::print("{:<28}{:>9}{:>7}{:>7}\n", fmt::format("{}, test error in %", kDataSets.at(column)),
             "BioTorch", "relu", "sign");
  for (const Rule& rule : kRules) {
    fmt::print("  {:<26}{:9.2f}", rule.name, rule.published.at(column));
    for (const char* activation : {"relu", "sign"}) {
      const std::string model =
          fmt::format("{}:rule={}:activation={}", kNetwork, rule.name, activation);
      const perceptron::Pipeline pipeline = perceptron::train(train, model).pipeline;
      fmt::print("{:7.2f}", 100 * (1 - perceptron::accuracy(pipeline.predict(test), test.y)));
      std::fflush(stdout);
    }
    fmt::print("\n");
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) {
    fmt::print(
        "usage: scripts/example rules_table MNIST_DIR FASHION_MNIST_DIR\n\n"
        "Each folder holds the four gzipped IDX files of its data set.\n");
    return 0;
  }
  for (size_t column = 0; column < kDataSets.size(); ++column)
    print_table(column, argv[column + 1]);
} catch (const perceptron::Error& error) {
  fmt::print(stderr, "rules_table: {}\n", error.what());
  return 1;
}
