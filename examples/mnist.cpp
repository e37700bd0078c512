// Handwritten digits: one layer, a kernel, and two networks of sign layers.
//
//     scripts/example mnist DIR

#include <fmt/format.h>
#include <perceptron/error.h>
#include <perceptron/metrics.h>
#include <perceptron/pipeline.h>

#include <chrono>

namespace {

std::filesystem::path images(const std::filesystem::path& folder, const std::string& part) {
  const std::filesystem::path plain = folder / (part + "-images-idx3-ubyte");
  return std::filesystem::exists(plain) ? plain : folder / (part + "-images-idx3-ubyte.gz");
}

void run(const std::filesystem::path& folder) {
  const auto train = perceptron::read_dataset(images(folder, "train"));
  const auto test =
      perceptron::read_dataset(images(folder, "t10k"), train.schema, perceptron::Labelled::kYes);

  // These settings were chosen on the last 10,000 training rows, and never on the test rows.
  const std::vector<std::pair<std::string, perceptron::TrainOptions>> models{
      {"averaged", {.epochs = 5}},
      {"kernel", {}},
      {"multilayer:hidden=1024", {}},
      {"multilayer:hidden=conv32+conv64+256", {.epochs = 10}}};

  for (const auto& [name, options] : models) {
    const auto trained = perceptron::train(train, name, options);
    const auto start = std::chrono::steady_clock::now();
    const auto predicted = trained.pipeline.predict(test);
    const std::chrono::duration<double> predicting = std::chrono::steady_clock::now() - start;
    fmt::print("{:<37}{:.2f}% of the test digits   fit {:4.1f} s   predict {:.1f} s\n", name,
               100 * perceptron::accuracy(predicted, test.y), trained.result.fit_seconds,
               predicting.count());
    std::fflush(stdout);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc > 1) {
    run(argv[1]);
    return 0;
  }
  fmt::print(
      "usage: scripts/example mnist DIR\n\n"
      "DIR holds the four files of MNIST, by LeCun, Cortes and Burges, gzipped or not:\n"
      "  train-images-idx3-ubyte.gz   train-labels-idx1-ubyte.gz\n"
      "  t10k-images-idx3-ubyte.gz    t10k-labels-idx1-ubyte.gz\n"
      "One copy is at https://github.com/fgnt/mnist. torchvision keeps them in MNIST/raw.\n");
} catch (const perceptron::Error& error) {
  fmt::print(stderr, "mnist: {}\n", error.what());
  return 1;
}
