#include "study/network_specs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ranges>

#include "nn/layers/stack.h"
#include "perceptron/backprop.h"
#include "perceptron/binary_network.h"
#include "support/split.h"

namespace perceptron {
namespace {

template <class Function>
using Named = std::vector<std::pair<std::string, Function>>;

Named<HiddenRule> named_rules() {
  return {{"backward", rules::backward},
          {"feedback-alignment", rules::feedback_alignment},
          {"sign-symmetry", rules::sign_symmetry},
          {"direct", rules::direct},
          {"local", rules::local},
          {"frozen", rules::frozen}};
}

std::map<std::string, std::string> rule_meanings() {
  return {
      {"backward",
       "A hidden layer gets the error of the layer above, sent back through that layer's weights. "
       "This is backpropagation."},
      {"feedback-alignment",
       "A hidden layer gets the error of the layer above, sent back through fixed random weights."},
      {"sign-symmetry",
       "A hidden layer gets the error of the layer above, sent back through the signs of that "
       "layer's weights."},
      {"direct",
       "Every hidden layer gets the output's error, through a fixed random matrix of its own. This "
       "is direct feedback alignment."},
      {"local",
       "Each hidden layer learns alone, from the error of a fixed random classifier of its own "
       "outputs."},
      {"frozen", "The hidden layers keep their random start, and only the output layer learns."}};
}

Named<OutputError> named_output_errors() {
  return {{"multiclass-hinge", output_errors::multiclass_hinge},
          {"squared-hinge", output_errors::squared_hinge},
          {"hinge", output_errors::hinge},
          {"cross-entropy", output_errors::cross_entropy}};
}

template <class Function>
OptionType one_of(const Named<Function>& functions) {
  const auto names = functions | std::views::keys;
  return OptionType::one_of({names.begin(), names.end()});
}

template <class Function>
Function chosen(const Named<Function>& functions, const std::string& name) {
  for (const auto& [known, function] : functions) {
    if (known == name) return function;
  }
  throw Error(
      fmt::format("'{}' is not one of {}.", name, fmt::join(functions | std::views::keys, ", ")));
}

struct HiddenLayers {
  std::vector<int64_t> convolutions, pools, widths;
};

/// As in "conv32x2+conv64+256".
std::optional<HiddenLayers> parse_hidden(std::string_view text) {
  constexpr int64_t kMostBeforePooling = 100;
  HiddenLayers layers;
  for (const std::string& layer : split(text, "+,")) {
    if (!layer.starts_with("conv")) {
      if (layers.widths.emplace_back(parse<int64_t>(layer).value_or(0)) < 1) return {};
      continue;
    }
    const size_t times = std::min(layer.find('x'), layer.size());
    const int64_t channels = parse<int64_t>(layer.substr(4, times - 4)).value_or(0);
    const int64_t count =
        times == layer.size() ? 1 : parse<int64_t>(layer.substr(times + 1)).value_or(0);
    if (channels < 1 || count < 1 || count > kMostBeforePooling || !layers.widths.empty())
      return {};
    layers.convolutions.insert(layers.convolutions.end(), count, channels);
    layers.pools.insert(layers.pools.end(), count, 1);
    layers.pools.back() = 2;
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

/// With the options that do not depend on where the gradients come from.
ModelSpec any_network_spec(std::string name, const char* summary,
                           const MultilayerPerceptronOptions& usual, bool chooses_output_error) {
  using Text = std::optional<std::string>;
  using Type = OptionType;
  const Type hidden{
      "widths, after any convolutions, as in conv32x2+conv64+256", [](std::string_view text) {
        return parse_hidden(text) ? Text(fmt::to_string(fmt::join(split(text, ","), "+"))) : Text();
      }};
  const Type image{"a shape such as 28x28 or 32x32x3", [](std::string_view text) {
                     return parse_image(text).empty() ? Text() : Text(text);
                   }};
  ModelSpec spec{
      .name = std::move(name),
      .summary = summary,
      .options =
          {{"hidden", hidden, fmt::to_string(fmt::join(usual.hidden(), "+")),
            "The hidden layers' widths; convN is a 3x3 convolution with N channels and then 2x2 "
            "max pooling, and convNx2 has two convolutions before the pooling",
            /*fixed=*/true},
           {"image", image, "",
            "The shape of the image in a table's row, as in 8x8; IDX has its own", /*fixed=*/true},
           {"activation", Type::one_of<Activation>(), std::string(name_of(usual.activation())),
            "The hidden units' activation", /*fixed=*/true},
           {"optimizer", Type::one_of<Optimizer>(), std::string(name_of(usual.optimizer())),
            "How a network's gradients become steps"},
           {"lr", Type::positive_number(), "", "The learning rate"},
           {"weight_decay", Type::non_negative_number(), "",
            "Each step shrinks the weights by this times the learning rate"},
           {"hidden_gain", Type::positive_number(), fmt::to_string(usual.hidden_gain()),
            "Multiplies the hidden layers' learning rate"},
           {"batch_size", Type::whole_number(1), fmt::to_string(usual.batch_size()),
            "The rows in one step"},
           {"noise", Type::non_negative_number(), fmt::to_string(usual.noise()),
            "The noise on the hidden scores, as a fraction of their size"},
           {"shift", Type::whole_number(0), fmt::to_string(usual.shift()),
            "Move each training image at random by up to this many pixels"}},
      .training = Training::kDescent,
      .effort = 30,
      .is_nonlinear = true,
      .trains_on_device = true,
      .trains_in_float = true,
      .has_curves = true,
      // Steps of about 3 around the default rates of Adam and SGD.
      .tuning = {"lr", {0.004, 0.013, 0.0013, 0.04, 0.0004, 0.13}}};
  if (chooses_output_error) {
    spec.options.push_back({"output_error", one_of(named_output_errors()), "",
                            "The output layer's error; by default multiclass-hinge"});
  }
  return spec;
}

MultilayerPerceptronOptions any_network_options(const Blueprint& plan) {
  const Settings& settings = plan.settings;
  const std::optional<HiddenLayers> hidden = parse_hidden(settings.get<std::string>("hidden"));
  if (!hidden) throw Error("`hidden` needs positive widths.");
  const auto output_error = settings.get_if_set<std::string>("output_error");
  return MultilayerPerceptronOptions(plan.features, plan.outputs)
      .convolutions(hidden->convolutions)
      .pools(hidden->pools)
      .hidden(hidden->widths)
      .image(parse_image(settings.get<std::string>("image")))
      .activation(settings.get<Activation>("activation"))
      .output_error(output_error ? chosen(named_output_errors(), *output_error) : OutputError())
      .optimizer(settings.get<Optimizer>("optimizer"))
      .lr(settings.get_if_set<double>("lr"))
      .weight_decay(settings.get_if_set<double>("weight_decay"))
      .hidden_gain(settings.get<double>("hidden_gain"))
      .batch_size(settings.get<int64_t>("batch_size"))
      .noise(settings.get<double>("noise"))
      .shift(settings.get<int64_t>("shift"))
      .init_seed(plan.seed);
}

}  // namespace

ModelSpec network_spec(const std::string& name, HiddenRule rule, OutputError output_error,
                       SignLayers layers) {
  const size_t colon = name.find(':');
  ModelSpec spec = any_network_spec(name.substr(0, colon), "a stack of perceptron layers",
                                    MultilayerPerceptronOptions(1), !output_error);
  if (!rule) {
    spec.options.push_back({"rule", one_of(named_rules()), named_rules()[0].first,
                            "How hidden layers get their errors", /*fixed=*/false,
                            rule_meanings()});
  }
  spec.options.insert(
      spec.options.end(),
      {{"skip_right_rows", OptionType::boolean(), "",
        "Leave rows with no output error out of the way back; by default wherever a built-in rule "
        "gives the same result without them"},
       {"binary", OptionType::boolean(), "false", "Use one bit for each weight and input",
        /*fixed=*/true},
       {"input_bits", OptionType::whole_number(1, 256), "",
        "A binary network's bits for each feature; by default from the data", /*fixed=*/true}});
  spec.make = [rule = std::move(rule), output_error = std::move(output_error),
               layers = std::move(layers)](const Blueprint& plan) -> std::shared_ptr<Classifier> {
    const Settings& settings = plan.settings;
    MultilayerPerceptronOptions options =
        any_network_options(plan)
            .rule(rule ? rule : chosen(named_rules(), settings.get<std::string>("rule")))
            .skip_right_rows(settings.get_if_set<bool>("skip_right_rows"))
            .layers(detail::copies_of(layers));
    if (output_error) options.output_error(output_error);
    const auto input_bits = settings.get_if_set<int64_t>("input_bits");
    if (settings.get<bool>("binary"))
      return BinaryNetwork(BinaryNetworkOptions(options).input_bits(input_bits)).ptr();
    if (input_bits) throw Error("`input_bits` is for a `binary` network.");
    return MultilayerPerceptron(options).ptr();
  };
  return colon == std::string::npos ? spec : spec.with(name.substr(colon + 1));
}

ModelSpec study::backprop_spec() {
  ModelSpec spec = any_network_spec("backprop", "the same network with ReLU, trained by autograd",
                                    BackpropNetworkOptions(1), /*chooses_output_error=*/true);
  spec.make = [](const Blueprint& plan) {
    return BackpropNetwork(any_network_options(plan)).ptr();
  };
  return spec;
}

}  // namespace perceptron
