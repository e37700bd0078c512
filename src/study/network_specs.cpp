#include "study/network_specs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ranges>

#include "perceptron/backprop.h"
#include "perceptron/binary_network.h"
#include "support/split.h"

namespace perceptron {
namespace {

template <class Function>
using Named = std::vector<std::pair<std::string, Function>>;  // the default first

Named<HiddenRule> named_rules() {
  return {{"backward", rules::backward},
          {"feedback-alignment", rules::feedback_alignment},
          {"sign-symmetry", rules::sign_symmetry},
          {"direct", rules::direct},
          {"local", rules::local},
          {"frozen", rules::frozen}};
}

Named<OutputError> named_output_errors() {
  return {{"squared-hinge", output_errors::squared_hinge},
          {"hinge", output_errors::hinge},
          {"cross-entropy", output_errors::cross_entropy}};
}

template <class Function>
Option choice_of(std::string name, const Named<Function>& functions, std::string help) {
  const auto names = functions | std::views::keys;
  return {std::move(name), OptionType::one_of({names.begin(), names.end()}), names[0],
          std::move(help)};
}

template <class Function>
Function chosen(const Named<Function>& functions, const std::string& name) {
  for (const auto& [known, function] : functions) {
    if (known == name) return function;
  }
  throw Error(
      fmt::format("'{}' is not one of {}.", name, fmt::join(functions | std::views::keys, ", ")));
}

/// "conv32+conv64+256" as its channels and its widths.
using HiddenLayers = std::pair<std::vector<int64_t>, std::vector<int64_t>>;

std::optional<HiddenLayers> parse_hidden(std::string_view text) {
  HiddenLayers layers;
  for (const std::string& layer : split(text, "+,")) {
    const bool convolution = layer.starts_with("conv");
    const int64_t units = parse<int64_t>(layer.substr(convolution ? 4 : 0)).value_or(0);
    if (units < 1 || (convolution && !layers.second.empty())) return {};
    (convolution ? layers.first : layers.second).push_back(units);
  }
  return layers;
}

std::vector<int64_t> parse_image(std::string_view text) {
  std::vector<int64_t> sizes;
  for (const std::string& size : split(text, "x+"))
    sizes.push_back(parse<int32_t>(size).value_or(0));
  if (sizes.size() < 2 || sizes.size() > 3 || std::ranges::min(sizes) < 1) return {};
  return sizes;
}

template <class Options>
ModelSpec any_network_spec(const char* summary) {
  using Text = std::optional<std::string>;
  const OptionType hidden{
      "widths, after any convolutions, as in conv32+conv64+256", [](std::string_view text) {
        return parse_hidden(text) ? Text(fmt::to_string(fmt::join(split(text, ","), "+"))) : Text();
      }};
  const OptionType image{"a shape such as 28x28 or 32x32x3", [](std::string_view text) {
                           return parse_image(text).empty() ? Text() : Text(text);
                         }};
  const Options usual(1);
  return {.summary = summary,
          .options = {{"hidden", hidden, fmt::to_string(fmt::join(usual.hidden(), "+")),
                       "The hidden layers' widths; convN is a 3x3 convolution with N channels, "
                       "then 2x2 max pooling",
                       /*fixed=*/true},
                      {"image", image, "",
                       "For convolutions, the shape of a table's rows, as in 8x8; IDX has its own",
                       /*fixed=*/true},
                      {"lr", OptionType::positive_number(), fmt::to_string(usual.lr()),
                       "The learning rate"},
                      {"batch_size", OptionType::whole_number(2),
                       fmt::to_string(usual.batch_size()), "The rows in one step"}},
          .effort = 30,
          .is_nonlinear = true,
          .trains_on_device = true,
          .trains_in_float = true,
          .has_curves = true};
}

template <class Options>
Options any_network_options(const Blueprint& plan) {
  const std::optional<HiddenLayers> hidden = parse_hidden(plan.settings.get<std::string>("hidden"));
  if (!hidden) throw Error("`hidden` needs positive widths.");
  return Options(plan.features, plan.outputs)
      .convolutions(hidden->first)
      .hidden(hidden->second)
      .image(parse_image(plan.settings.get<std::string>("image")))
      .lr(plan.settings.get<double>("lr"))
      .batch_size(plan.settings.get<int64_t>("batch_size"))
      .init_seed(plan.seed);
}

}  // namespace

ModelSpec network_spec(std::string name, HiddenRule rule, OutputError output_error,
                       SignLayers layers) {
  using Options = MultilayerPerceptronOptions;
  ModelSpec spec = any_network_spec<Options>("a stack of sign layers");
  spec.name = std::move(name);
  if (!rule)
    spec.options.push_back(choice_of("rule", named_rules(), "How hidden layers get their errors"));
  if (!output_error)
    spec.options.push_back(
        choice_of("output_error", named_output_errors(), "The output layer's error"));
  spec.options.insert(
      spec.options.end(),
      {{"hidden_gain", OptionType::positive_number(), fmt::to_string(Options(1).hidden_gain()),
        "Multiplies the hidden layers' rate"},
       {"noise", OptionType::non_negative_number(), "",
        "The noise on the hidden scores; by default only in narrow layers"},
       {"binary", OptionType::boolean(), "false", "Use one bit for each weight and input",
        /*fixed=*/true},
       {"input_bits", OptionType::whole_number(1, 256), "",
        "A binary network's bits for each feature; by default from the data", /*fixed=*/true}});
  spec.make = [rule = std::move(rule), output_error = std::move(output_error),
               layers = std::move(layers)](const Blueprint& plan) -> std::shared_ptr<Classifier> {
    const Settings& settings = plan.settings;
    const Options options =
        any_network_options<Options>(plan)
            .rule(rule ? rule : chosen(named_rules(), settings.get<std::string>("rule")))
            .layers(layers)
            .output_error(output_error ? output_error
                                       : chosen(named_output_errors(),
                                                settings.get<std::string>("output_error")))
            .hidden_gain(settings.get<double>("hidden_gain"))
            .noise(settings.get_if_set<double>("noise"));
    const auto input_bits = settings.get_if_set<int64_t>("input_bits");
    if (settings.get<bool>("binary"))
      return BinaryNetwork(BinaryNetworkOptions(options).input_bits(input_bits)).ptr();
    if (input_bits) throw Error("`input_bits` is for a `binary` network.");
    return MultilayerPerceptron(options).ptr();
  };
  return spec;
}

ModelSpec study::backprop_spec() {
  using Options = BackpropNetworkOptions;
  ModelSpec spec = any_network_spec<Options>("the same layers with ReLU, Adam and autograd");
  spec.name = "backprop";
  spec.training = Training::kDescent;
  spec.options.push_back({"weight_decay", OptionType::non_negative_number(),
                          fmt::to_string(Options(1).weight_decay()), "AdamW's weight decay"});
  spec.make = [](const Blueprint& plan) {
    return BackpropNetwork(any_network_options<Options>(plan).weight_decay(
                               plan.settings.get<double>("weight_decay")))
        .ptr();
  };
  return spec;
}

}  // namespace perceptron
