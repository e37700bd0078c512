// The dispatcher's way in, which is Python's too. Each operator lends the caller's tensors to the
// C++ module and calls its method, so there is one implementation. `state` is the module's
// parameters and then its buffers, in the order of its state_dict.

#include <torch/library.h>

#include <map>

#include "nn/products.h"
#include "perceptron/baselines.h"
#include "perceptron/perceptron_layer.h"
#include "perceptron/sign.h"
#include "perceptron/version.h"
#include "solvers/checks.h"

namespace perceptron {
namespace {

using Summary = std::tuple<at::Tensor, at::Tensor>;  // History's mistakes, and its stop

template <class Holder, class Options, class Configure>
Holder module_over(at::TensorList state, const Configure& configure) {
  TORCH_CHECK_VALUE(!state.empty() && state[0].dim() == 2,
                    "The state must begin with the weight matrix.");
  Holder module(configure(Options(state[0].size(1), state[0].size(0))));
  std::vector<at::Tensor> own = module->parameters(/*recurse=*/false);
  for (const at::Tensor& buffer : module->buffers(/*recurse=*/false)) own.push_back(buffer);
  TORCH_CHECK_VALUE(own.size() == state.size(), "The state must have ", own.size(),
                    " tensors, but has ", state.size(), ".");
  for (size_t i = 0; i < own.size(); ++i) {
    const auto dtype = own[i].is_floating_point() ? state[0].scalar_type() : at::kLong;
    TORCH_CHECK_VALUE(own[i].sizes() == state[i].sizes() && state[i].scalar_type() == dtype,
                      "Tensor ", i, " of the state must be ", dtype, " of shape ", own[i].sizes(),
                      ".");
    own[i].set_data(state[i]);
  }
  return module;
}

Perceptron perceptron_over(at::TensorList state, std::string_view variant, double lr,
                           double required_margin, double bias_share) {
  static const std::map<std::string_view, Variant> kVariants{
      {"plain", Variant::kPlain}, {"averaged", Variant::kAveraged}, {"pocket", Variant::kPocket}};
  TORCH_CHECK_VALUE(kVariants.contains(variant), "Perceptron: there is no variant '", variant,
                    "'.");
  return module_over<Perceptron, PerceptronOptions>(state, [&](PerceptronOptions options) {
    return options.variant(kVariants.at(variant))
        .lr(lr)
        .required_margin(required_margin)
        .bias_share(bias_share);
  });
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
                       std::optional<int64_t> max_epochs, int64_t seed, bool shuffle,
                       const std::optional<at::Tensor>& row_weights, double bias_share) {
  return fit_and_summarize(*perceptron_over(state, variant, lr, required_margin, bias_share), x, y,
                           max_epochs, seed, shuffle, row_weights);
}

template <class Holder>
Summary fit_baseline(at::TensorList state, const at::Tensor& x, const at::Tensor& y, bool exact,
                     double C, double tolerance, std::optional<double> lr,
                     std::optional<int64_t> max_epochs, int64_t seed, bool shuffle,
                     const std::optional<at::Tensor>& row_weights) {
  Holder module = module_over<Holder, BaselineOptions>(state, [&](BaselineOptions options) {
    return options.solver(exact ? Solver::kExact : Solver::kSGD).C(C).tolerance(tolerance).lr(lr);
  });
  return fit_and_summarize(*module, x, y, max_epochs, seed, shuffle, row_weights);
}

at::Tensor update(at::TensorList state, const at::Tensor& x, const at::Tensor& y,
                  std::string_view variant, double lr, double required_margin, double bias_share) {
  return at::scalar_tensor(
      perceptron_over(state, variant, lr, required_margin, bias_share)->update(x, y), at::kLong);
}

void apply_error(at::TensorList state, const at::Tensor& x, const at::Tensor& error,
                 std::string_view variant, double lr, double bias_share) {
  perceptron_over(state, variant, lr, 0, bias_share)->apply_error(x, error);
}

}  // namespace

TORCH_LIBRARY(perceptron, m) {
  const std::string data = "(Tensor(a!)[] state, Tensor x, Tensor y, ";
  const std::string rule = "str variant, float lr, float required_margin, ";
  const std::string baseline = "bool exact, float C, float tolerance, float? lr, ";
  const std::string fit = "int? max_epochs, int seed, bool shuffle, Tensor? row_weights";
  const auto define = [&](const std::string& schema) { m.def(schema.c_str()); };
  define("fit_perceptron" + data + rule + fit + ", float bias_share=1) -> (Tensor, Tensor)");
  define("fit_logistic" + data + baseline + fit + ") -> (Tensor, Tensor)");
  define("fit_svm" + data + baseline + fit + ") -> (Tensor, Tensor)");
  define("update" + data + rule + "float bias_share=1) -> Tensor");
  m.def(
      "apply_error(Tensor(a!)[] state, Tensor x, Tensor error, str variant, float lr, "
      "float bias_share=1) -> ()");
  m.def("scores(Tensor x, Tensor weight, Tensor bias) -> Tensor");
  // These are plain tensor code, which autograd and torch.compile see through.
  m.def("sign(Tensor x, bool straight_through) -> Tensor", &perceptron::sign);
  m.def("classes(Tensor scores) -> Tensor", &classes_from_scores);
  m.def("probabilities(Tensor scores) -> Tensor", &probabilities_from_scores);
  m.def("check_finite(Tensor x) -> ()",
        [](const at::Tensor& x) { detail::check_finite(x, at::atleast_1d(x), "Sign"); });
  m.def("version() -> str", &version);
}

TORCH_LIBRARY_IMPL(perceptron, CompositeExplicitAutograd, m) {
  m.impl("fit_perceptron", &fit_perceptron);
  m.impl("fit_logistic", &fit_baseline<LogisticRegression>);
  m.impl("fit_svm", &fit_baseline<LinearSVM>);
  m.impl("update", &update);
  m.impl("apply_error", &apply_error);
  m.impl("scores", &detail::shaped_scores);
}

// Training builds no graph, whatever its input requires.
TORCH_LIBRARY_IMPL(perceptron, Autograd, m) {
  for (const char* name : {"fit_perceptron", "fit_logistic", "fit_svm", "update", "apply_error"}) {
    m.impl(name, torch::CppFunction::makeFallthrough());
  }
}

}  // namespace perceptron
