#include "perceptron/catalogue.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "perceptron/baselines.h"
#include "perceptron/kernel_perceptron.h"
#include "study/network_specs.h"

namespace perceptron {
namespace {

using Type = OptionType;

constexpr bool kFixed = true;

/// Defaults are read from the modules' own options, so that each stands once.
template <class T>
std::string text_of(const T& value) {
  if constexpr (std::is_enum_v<T>) {
    return std::string(name_of(value));
  } else {
    return fmt::to_string(value);
  }
}

ModelSpec perceptron_spec(ModelSpec spec, Variant variant) {
  const PerceptronOptions usual(1);
  spec.trains_in_float = true;
  spec.options = {
      {"lr", Type::positive_number(), text_of(usual.lr()), "The learning rate"},
      {"required_margin", Type::non_negative_number(), text_of(usual.required_margin()),
       "A row is a mistake while y * score is at most this"},
      {"bias_share", Type::positive_number(), text_of(usual.bias_share()),
       "Multiplies the bias's steps"},
      {"init", Type::one_of<Init>(), text_of(usual.init()), "The starting weights", kFixed}};
  spec.make = [variant](const Blueprint& plan) {
    return Perceptron(PerceptronOptions(plan.features, plan.outputs)
                          .variant(variant)
                          .lr(plan.settings.get<double>("lr"))
                          .required_margin(plan.settings.get<double>("required_margin"))
                          .bias_share(plan.settings.get<double>("bias_share"))
                          .init(plan.settings.get<Init>("init"))
                          .init_seed(plan.seed))
        .ptr();
  };
  return spec;
}

template <class Module>
ModelSpec baseline_spec(ModelSpec spec) {
  const BaselineOptions usual(1);
  const bool exact = spec.training == Training::kExact;
  if (!spec.is_max_margin) {
    spec.options.push_back({"C", Type::positive_number(), text_of(usual.C()),
                            "The weight of the loss against the penalty"});
  }
  if (exact) {
    spec.options.push_back({"tolerance",
                            Type::number_where("a number above 1e-13 and below 1",
                                               [](double x) { return x > 1e-13 && x < 1; }),
                            text_of(usual.tolerance()),
                            "Stop within this fraction of the optimum"});
  } else {
    spec.options.push_back({"lr", Type::positive_number(), "", "The learning rate"});
  }
  spec.trains_on_device = exact;
  spec.trains_in_float = !exact;
  spec.gives_probabilities = std::is_same_v<Module, LogisticRegression>;
  spec.make = [=](const Blueprint& plan) {
    return Module(BaselineOptions(plan.features, plan.outputs)
                      .solver(exact ? Solver::kExact : Solver::kSGD)
                      .C(plan.settings.get_if_set<double>("C").value_or(INFINITY))
                      .tolerance(
                          plan.settings.get_if_set<double>("tolerance").value_or(usual.tolerance()))
                      .lr(plan.settings.get_if_set<double>("lr")))
        .ptr();
  };
  return spec;
}

ModelSpec kernel_spec() {
  const KernelPerceptronOptions usual(1);
  return {
      .name = "kernel",
      .summary = "the kernel perceptron, averaged",
      .make =
          [](const Blueprint& plan) {
            return KernelPerceptron(KernelPerceptronOptions(plan.features, plan.outputs)
                                        .kernel(plan.settings.get<Kernel>("kernel"))
                                        .gamma(plan.settings.get_if_set<double>("gamma"))
                                        .degree(plan.settings.get<int64_t>("degree"))
                                        .averaged(plan.settings.get<bool>("averaged"))
                                        .block_size(plan.settings.get<int64_t>("block_size")))
                .ptr();
          },
      .options = {{"kernel", Type::one_of<Kernel>(), text_of(usual.kernel()), "The kernel", kFixed},
                  {"gamma", Type::positive_number(), "",
                   "The kernel's scale; by default from the data", kFixed},
                  {"degree", Type::whole_number(1, 20), text_of(usual.degree()),
                   "The polynomial's degree", kFixed},
                  {"averaged", Type::boolean(), text_of(usual.averaged()),
                   "Average the kernel perceptron's weights", kFixed},
                  {"block_size", Type::whole_number(1, 8192), text_of(usual.block_size()),
                   "The rows in one kernel product; it changes only the speed"}},
      .effort = 100,
      .is_nonlinear = true,
      .trains_on_device = true,
      .trains_in_float = true,
      .need_double = {"kernel",
                      "gamma"}};  // A power may overflow, and a narrow RBF lose its digits.
}

}  // namespace

std::span<const ModelSpec> catalogue() {
  static const std::vector<ModelSpec> kCatalogue{
      perceptron_spec({.name = "perceptron",
                       .summary = "the perceptron rule: each mistake adds y·x to the weights",
                       .compared_by_default = true,
                       .is_reference = true},
                      Variant::kPlain),
      perceptron_spec({.name = "averaged",
                       .summary = "the mean of the perceptron's weights over all steps",
                       .compared_by_default = true},
                      Variant::kAveraged),
      perceptron_spec({.name = "pocket",
                       .summary = "the perceptron's best weights at the end of an epoch",
                       .effort = 2},
                      Variant::kPocket),
      baseline_spec<LogisticRegression>(
          {.name = "logistic-sgd",
           .summary = "logistic regression by stochastic gradient descent",
           .training = Training::kDescent,
           .effort = 3,
           .compared_by_default = true}),
      baseline_spec<LinearSVM>({.name = "svm-sgd",
                                .summary = "the linear SVM by stochastic gradient descent",
                                .training = Training::kDescent}),
      baseline_spec<LogisticRegression>({.name = "logistic",
                                         .summary = "logistic regression, solved exactly",
                                         .training = Training::kExact}),
      baseline_spec<LinearSVM>({.name = "svm",
                                .summary = "the linear SVM, solved exactly",
                                .training = Training::kExact,
                                .compared_by_default = true}),
      baseline_spec<LinearSVM>({.name = "max-margin",
                                .summary = "the hard-margin SVM, for separable rows only",
                                .training = Training::kExact,
                                .compared_by_default = true,
                                .is_max_margin = true}),
      kernel_spec(),
      network_spec("multilayer", nullptr),
      study::backprop_spec()};
  return kCatalogue;
}

std::vector<ModelSpec> default_models(std::optional<Metric> metric) {
  std::vector<ModelSpec> models;
  std::ranges::copy_if(catalogue(), std::back_inserter(models),
                       metric == Metric::kLogLoss ? &ModelSpec::gives_probabilities
                                                  : &ModelSpec::compared_by_default);
  return models;
}

ModelSpec find_model(std::string_view name, std::span<const ModelSpec> own) {
  const size_t colon = name.find(':');
  std::vector<std::string> names;
  for (const std::span<const ModelSpec> specs : {own, catalogue()}) {
    for (const ModelSpec& spec : specs) {
      if (names.emplace_back(spec.family()) != name.substr(0, colon)) continue;
      return colon == std::string_view::npos ? spec : spec.with(name.substr(colon + 1));
    }
  }
  throw Error(
      fmt::format("there is no model '{}'. {}", name.substr(0, colon),
                  parse<double>(name)
                      ? "Commas separate models, so write 0.5 with a point, and a list as 256+64."
                      : fmt::format("The models are {}.", fmt::join(names, ", "))));
}

}  // namespace perceptron
