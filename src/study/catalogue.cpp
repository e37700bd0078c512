#include "perceptron/catalogue.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cmath>
#include <ranges>

#include "perceptron/baselines.h"
#include "perceptron/error.h"
#include "perceptron/kernel_perceptron.h"
#include "perceptron/multilayer.h"
#include "perceptron/perceptron_layer.h"
#include "study/training.h"

namespace perceptron {
namespace {

using Made = std::shared_ptr<Classifier>;

template <Variant kVariant>
Made make_perceptron(int64_t features, int64_t outputs, const TrainOptions& settings) {
  auto options = PerceptronOptions(features, outputs).variant(kVariant);
  return Perceptron(options.lr(settings.lr.value_or(options.lr()))).ptr();
}

template <class Module, Solver kSolver>
Made make_baseline(int64_t features, int64_t outputs, const TrainOptions& settings) {
  auto options = BaselineOptions(features, outputs).C(settings.C).solver(kSolver).lr(settings.lr);
  return Module(options.tolerance(settings.tolerance.value_or(options.tolerance()))).ptr();
}

Made make_max_margin(int64_t features, int64_t outputs, const TrainOptions& settings) {
  return make_baseline<LinearSVM, Solver::kExact>(features, outputs,
                                                  {.C = INFINITY, .tolerance = settings.tolerance});
}

Made make_kernel(int64_t features, int64_t outputs, const TrainOptions& settings) {
  return KernelPerceptron(KernelPerceptronOptions(features, outputs)
                              .kernel(settings.kernel)
                              .gamma(settings.gamma)
                              .degree(settings.degree))
      .ptr();
}

struct NamedRule {
  std::string_view name;
  at::Tensor (*rule)(const Feedback&);
};

constexpr std::array kRules{NamedRule{"backward", rules::backward},
                            NamedRule{"direct", rules::direct}, NamedRule{"frozen", rules::frozen}};

Made make_multilayer(int64_t features, int64_t outputs, const TrainOptions& settings) {
  const auto* const named = std::ranges::find(kRules, settings.rule, &NamedRule::name);
  if (named == kRules.end()) throw Error(fmt::format("there is no rule '{}'.", settings.rule));
  auto options =
      MultilayerPerceptronOptions(features, outputs).rule(named->rule).init_seed(settings.seed);
  if (!settings.hidden.empty()) options.hidden(settings.hidden);
  for (const int64_t width : options.hidden())
    study::check_weight_count(std::exchange(features, width), width);
  return MultilayerPerceptron(options.lr(settings.lr.value_or(options.lr()))).ptr();
}

constexpr std::array kCatalogue{
    ModelInfo{.name = "perceptron",
              .summary = "the perceptron rule",
              .make = make_perceptron<Variant::kPlain>,
              .compared_by_default = true,
              .options = "--epochs --no-shuffle --lr"},
    ModelInfo{.name = "averaged",
              .summary = "the mean of its weights over all steps",
              .make = make_perceptron<Variant::kAveraged>,
              .compared_by_default = true,
              .options = "--epochs --no-shuffle --lr"},
    ModelInfo{.name = "pocket",
              .summary = "the best weights that it passed",
              .make = make_perceptron<Variant::kPocket>,
              .effort = 2,
              .options = "--epochs --no-shuffle --lr"},
    ModelInfo{.name = "logistic-sgd",
              .summary = "logistic regression by stochastic gradient descent",
              .make = make_baseline<LogisticRegression, Solver::kSGD>,
              .training = Training::kDescent,
              .effort = 3,
              .compared_by_default = true,
              .uses_C = true,
              .gives_probabilities = true,
              .options = "--epochs --no-shuffle --lr -C --tune"},
    ModelInfo{.name = "svm-sgd",
              .summary = "the linear SVM by stochastic gradient descent",
              .make = make_baseline<LinearSVM, Solver::kSGD>,
              .training = Training::kDescent,
              .uses_C = true,
              .options = "--epochs --no-shuffle --lr -C --tune"},
    ModelInfo{.name = "logistic",
              .summary = "logistic regression, solved exactly",
              .make = make_baseline<LogisticRegression, Solver::kExact>,
              .training = Training::kExact,
              .uses_C = true,
              .gives_probabilities = true,
              .options = "-C --tune --tolerance"},
    ModelInfo{.name = "svm",
              .summary = "the linear SVM, solved exactly",
              .make = make_baseline<LinearSVM, Solver::kExact>,
              .training = Training::kExact,
              .compared_by_default = true,
              .uses_C = true,
              .options = "-C --tune --tolerance"},
    ModelInfo{.name = "max-margin",
              .summary = "the hard-margin SVM, for separable rows only",
              .make = make_max_margin,
              .training = Training::kExact,
              .compared_by_default = true,
              .is_max_margin = true,
              .options = "--tolerance"},
    ModelInfo{.name = "kernel",
              .summary = "the kernel perceptron, averaged",
              .make = make_kernel,
              .effort = 100,
              .is_curved = true,
              .options = "--epochs --no-shuffle --kernel --gamma --degree"},
    ModelInfo{.name = "multilayer",
              .summary = "a stack of sign layers",
              .make = make_multilayer,
              .effort = 300,
              .is_curved = true,
              .options = "--epochs --no-shuffle --lr --hidden --rule"},
};

}  // namespace

FitOptions TrainOptions::fit_options() const {
  return FitOptions().max_epochs(epochs).seed(seed).shuffle(shuffle).progress(progress);
}

std::span<const ModelInfo> catalogue() {
  return kCatalogue;
}

const ModelInfo& plain_perceptron() {
  return find_model("perceptron");
}

const ModelInfo& find_model(std::string_view name) {
  for (const ModelInfo& info : kCatalogue) {
    if (info.name == name) return info;
  }
  throw Error(fmt::format("there is no model '{}'. The models are {}.", name,
                          fmt::join(kCatalogue | std::views::transform(&ModelInfo::name), ", ")));
}

std::vector<std::string> hidden_rule_names() {
  const auto names = kRules | std::views::transform(&NamedRule::name);
  return {names.begin(), names.end()};
}

}  // namespace perceptron
