// The C++ side of scripts/bench. Prints the seconds of the best of a few runs.
//
//     bench_native read FILE
//     bench_native fit MODEL X Y FEATURES OUTPUTS EPOCHS SHUFFLE    X is raw float32, Y raw int64

#include <ATen/ops/from_file.h>
#include <perceptron/catalogue.h>
#include <perceptron/dataset.h>

#include <chrono>
#include <cmath>
#include <iostream>

namespace {

template <class Job>
void print_best(const Job& job) {
  double best = INFINITY;
  for (int run = 0; run < 3; ++run) {
    const auto start = std::chrono::steady_clock::now();
    [[maybe_unused]] const auto result = job();
    best = std::min(
        best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::cout << best << '\n';
}

at::Tensor read_raw(const std::string& path, at::ScalarType dtype) {
  const auto count =
      static_cast<int64_t>(std::filesystem::file_size(path) / at::elementSize(dtype));
  return at::from_file(path, /*shared=*/false, count, dtype).clone();
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() == 2 && words[0] == "read") {
    print_best([&] { return perceptron::read_dataset(words[1]); });
    return 0;
  }
  if (words.size() != 8 || words[0] != "fit") return 2;
  const at::Tensor x = read_raw(words[2], at::kFloat).view({-1, std::stoll(words[4])});
  const at::Tensor y = read_raw(words[3], at::kLong);
  const perceptron::TrainOptions options{.epochs = std::stoll(words[6]),
                                         .shuffle = words[7] == "True"};
  print_best([&] {
    return perceptron::find_model(words[1])
        .make(x.size(1), std::stoll(words[5]), options)
        ->fit(x, y, options.fit_options());
  });
}
