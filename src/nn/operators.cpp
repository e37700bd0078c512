// The dispatcher's way in, which is Python's too. Each operator lends the caller's tensors to the
// C++ module and calls its method, so there is one implementation. `state` is the weight, the bias,
// the counters, and then the running weight and bias of a perceptron that has them.

#include <torch/library.h>

#include "core/products.h"
#include "perceptron/baselines.h"
#include "perceptron/perceptron_layer.h"
#include "perceptron/version.h"

namespace perceptron {
namespace {

using Summary = std::tuple<at::Tensor, at::Tensor>;  // History's mistakes, and its stop

/// The module gets the very tensors, and so their version counters too.
template <class Impl>
Impl& lend(Impl& module, at::TensorList state, size_t count) {
  TORCH_CHECK_VALUE(state.size() == count && state[0].dim() == 2, "The state must have ", count,
                    " tensors, and begin with the weight matrix.");
  const at::IntArrayRef shape = state[0].sizes();
  const std::array<int64_t, 1> two{2};
  const std::array<at::IntArrayRef, 5> shapes{shape, shape.slice(0, 1), two, shape,
                                              shape.slice(0, 1)};
  for (size_t i = 0; i < count; ++i) {
    const auto dtype = i == 2 ? at::kLong : state[0].scalar_type();
    TORCH_CHECK_VALUE(state[i].sizes() == shapes[i] && state[i].scalar_type() == dtype, "Tensor ",
                      i, " of the state must be ", dtype, " of shape ", shapes[i], ".");
  }
  module.options.out_features(shape[0]).in_features(shape[1]);
  module.weight = state[0];
  module.bias = state[1];
  module.counters = state[2];
  return module;
}

template <class Enum>
Enum named(std::string_view name) {
  const std::optional<Enum> value = from_name<Enum>(name);
  TORCH_CHECK_VALUE(value, "'", name, "' is not one of ", c10::Join(", ", names_of(Enum())), ".");
  return *value;
}

Perceptron perceptron_over(at::TensorList state, std::string_view variant, double lr,
                           double required_margin, double bias_share) {
  Perceptron module(PerceptronOptions(1)
                        .variant(named<Variant>(variant))
                        .lr(lr)
                        .required_margin(required_margin)
                        .bias_share(bias_share));
  const bool plain = module->options.variant() == Variant::kPlain;
  lend(*module, state, plain ? 3 : 5);
  module->running_weight = state[plain ? 0 : 3];
  module->running_bias = state[plain ? 1 : 4];
  return module;
}

std::shared_ptr<Baseline> baseline_over(at::TensorList state, bool logistic,
                                        std::string_view solver, double C, double tolerance,
                                        std::optional<double> lr) {
  const auto options =
      BaselineOptions(1).solver(named<Solver>(solver)).C(C).tolerance(tolerance).lr(lr);
  std::shared_ptr<Baseline> module;
  if (logistic) {
    module = LogisticRegression(options).ptr();
  } else {
    module = LinearSVM(options).ptr();
  }
  lend(*module, state, 3);
  return module;
}

Summary fit_and_summarize(Classifier& model, const at::Tensor& x, const at::Tensor& y,
                          std::optional<int64_t> max_epochs, int64_t seed, bool shuffle,
                          const std::optional<at::Tensor>& row_weights) {
  const History history = model.fit(x, y,
                                    FitOptions()
                                        .max_epochs(max_epochs)
                                        .seed(seed)
                                        .shuffle(shuffle)
                                        .row_weights(row_weights.value_or(at::Tensor())));
  return {at::tensor(history.mistakes),
          at::scalar_tensor(static_cast<int64_t>(history.stop), at::kLong)};
}

Summary fit_perceptron(at::TensorList state, const at::Tensor& x, const at::Tensor& y,
                       std::string_view variant, double lr, double required_margin,
                       double bias_share, std::optional<int64_t> max_epochs, int64_t seed,
                       bool shuffle, const std::optional<at::Tensor>& row_weights) {
  return fit_and_summarize(*perceptron_over(state, variant, lr, required_margin, bias_share), x, y,
                           max_epochs, seed, shuffle, row_weights);
}

Summary fit_baseline(at::TensorList state, const at::Tensor& x, const at::Tensor& y, bool logistic,
                     std::string_view solver, double C, double tolerance, std::optional<double> lr,
                     std::optional<int64_t> max_epochs, int64_t seed, bool shuffle,
                     const std::optional<at::Tensor>& row_weights) {
  return fit_and_summarize(*baseline_over(state, logistic, solver, C, tolerance, lr), x, y,
                           max_epochs, seed, shuffle, row_weights);
}

at::Tensor update_perceptron(at::TensorList state, const at::Tensor& x, const at::Tensor& y,
                             std::string_view variant, double lr, double required_margin,
                             double bias_share) {
  return at::scalar_tensor(
      perceptron_over(state, variant, lr, required_margin, bias_share)->update(x, y), at::kLong);
}

at::Tensor update_baseline(at::TensorList state, const at::Tensor& x, const at::Tensor& y,
                           bool logistic, std::string_view solver, double C, double tolerance,
                           std::optional<double> lr, std::optional<int64_t> total_rows) {
  return at::scalar_tensor(
      baseline_over(state, logistic, solver, C, tolerance, lr)->update(x, y, total_rows),
      at::kLong);
}

void apply_error(at::TensorList state, const at::Tensor& x, const at::Tensor& error,
                 std::string_view variant, double lr, double required_margin, double bias_share) {
  perceptron_over(state, variant, lr, required_margin, bias_share)->apply_error(x, error);
}

at::Tensor predict(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias) {
  PerceptronImpl module(1);
  module.weight = weight;
  module.bias = bias;
  return module.predict(x);
}

}  // namespace

TORCH_LIBRARY(perceptron, m) {
  const std::string data = "(Tensor(a!)[] state, Tensor x, Tensor y, ";
  const std::string rule = data + "str variant, float lr, float required_margin, float bias_share";
  const std::string baseline =
      data + "bool logistic, str solver, float C, float tolerance, float? lr";
  const std::string fit =
      ", int? max_epochs, int seed, bool shuffle, Tensor? row_weights) -> (Tensor, Tensor)";
  const auto define = [&](const std::string& name, const std::string& signature, auto* function) {
    m.def((name + signature).c_str());
    m.impl(name.c_str(), c10::DispatchKey::CompositeExplicitAutograd, function);
    // It builds no graph, whatever its input requires.
    m.impl(name.c_str(), c10::DispatchKey::Autograd, torch::CppFunction::makeFallthrough());
  };
  define("fit_perceptron", rule + fit, &fit_perceptron);
  define("fit_baseline", baseline + fit, &fit_baseline);
  define("update_perceptron", rule + ") -> Tensor", &update_perceptron);
  define("update_baseline", baseline + ", int? total_rows) -> Tensor", &update_baseline);
  define("apply_error", rule + ") -> ()", &apply_error);
  define("predict", "(Tensor x, Tensor weight, Tensor bias) -> Tensor", &predict);

  // These are plain tensor code, which autograd and torch.compile see through.
  m.def("scores(Tensor x, Tensor weight, Tensor bias) -> Tensor", &detail::linear_scores);
  m.def("probabilities(Tensor scores) -> Tensor", &probabilities_from_scores);
  m.def("stop_names() -> str[]", [] {
    constexpr auto kNames = names_of(Stop());
    return std::vector<std::string>(kNames.begin(), kNames.end());
  });
  m.def("version() -> str", &version);
}

}  // namespace perceptron
