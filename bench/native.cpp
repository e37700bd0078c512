// The C++ side of scripts/bench. Prints the median seconds of a few runs.
//
//     bench_native read FILE
//     bench_native bits best|avx2|float    a 784-1024-10 network on 10,000 rows, on one thread
//     bench_native fit SETTINGS    a JSON object; see fit_native in fitting.py
//
// `fit` reads its rows from the present folder, and then prints the weights and biases too.

#include <ATen/ATen.h>
#include <ATen/Parallel.h>
#include <hwy/targets.h>
#include <perceptron/catalogue.h>
#include <perceptron/dataset.h>
#include <perceptron/perceptron_layer.h>

#include <chrono>
#include <cmath>
#include <iostream>
#include <nlohmann/json.hpp>

namespace {

/// Times job(prepare()).
template <class Prepare, class Job>
void print_median(const Prepare& prepare, const Job& job, size_t runs = 3) {
  using Clock = std::chrono::steady_clock;
  std::vector<double> times(runs);
  for (double& seconds : times) {
    auto subject = prepare();
    const auto start = Clock::now();
    [[maybe_unused]] const auto result = job(subject);
    seconds = std::chrono::duration<double>(Clock::now() - start).count();
  }
  std::ranges::sort(times);
  std::cout << times[runs / 2] << '\n';
}

at::Tensor read_raw(const std::string& path, at::ScalarType dtype) {
  const auto count =
      static_cast<int64_t>(std::filesystem::file_size(path) / at::elementSize(dtype));
  return at::from_file(path, /*shared=*/false, count, dtype).clone();
}

void time_fit(const nlohmann::json& settings) {
  const at::ScalarType dtype = settings.at("double") ? at::kDouble : at::kFloat;
  const int64_t features = settings.at("features");
  const at::Tensor values = read_raw("values", dtype);
  const at::Tensor y = read_raw("labels", at::kLong);
  const at::Tensor x =
      settings.at("sparse")
          ? at::sparse_csr_tensor(read_raw("offsets", at::kInt), read_raw("columns", at::kInt),
                                  values, {y.numel(), features},
                                  values.options().layout(at::kSparseCsr))
          : values.view({-1, features});
  const auto options = perceptron::FitOptions()
                           .max_epochs(settings.at("epochs").get<int64_t>())
                           .shuffle(settings.at("shuffle").get<bool>());
  perceptron::ModelSpec spec = perceptron::find_model(settings.at("name").get<std::string>());
  spec.chosen["bias_share"] = settings.at("bias_share").dump();

  std::shared_ptr<perceptron::Classifier> model;
  const auto make = [&] {
    model = spec.make({features, settings.at("outputs"), /*seed=*/0, spec.settings()});
    dynamic_cast<torch::nn::Module&>(*model).to(dtype);
    return model;
  };
  print_median(make, [&](auto& fresh) { return fresh->fit(x, y, options); }, settings.at("runs"));

  const auto& linear = dynamic_cast<perceptron::LinearClassifier&>(*model);
  const at::Tensor weights = at::cat({linear.weight, linear.bias.unsqueeze(1)}, 1).to(at::kDouble);
  const double* const first = weights.const_data_ptr<double>();
  std::cout << nlohmann::json(std::vector(first, first + weights.numel())) << '\n';
}

void time_bits(const std::string& how) {
  at::set_num_threads(1);
  const at::Tensor x = at::rand({10'000, 784});
  const auto model =
      perceptron::find_model(how == "float" ? "multilayer:hidden=1024"
                                            : "multilayer:hidden=1024:binary=true:input_bits=1");
  const auto network = model.make({784, 10, /*seed=*/0, model.settings()});
  network->fit(x.slice(0, 0, 100), at::randint(10, {100}), perceptron::FitOptions().max_epochs(1));
  if (how == "avx2") hwy::DisableTargets(HWY_AVX2 - 1);
  print_median([] { return 0; }, [&](int /*unused*/) { return network->predict(x); });
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() != 2) return 2;
  if (words[0] == "fit") {
    time_fit(nlohmann::json::parse(words[1]));
  } else if (words[0] == "bits") {
    time_bits(words[1]);
  } else {
    print_median([&] { return words[1]; },
                 [](auto& path) { return perceptron::read_dataset(path); });
  }
}
