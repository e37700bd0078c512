#include "study/settings.h"

#include <ATen/ATen.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace perceptron::study {
namespace {

void configure(ModelSpec& spec, Settings settings) {
  // The spec's own choice comes first, between giving an option and tuning it too.
  const std::string tuned = spec.tunable().option;
  if (spec.chosen.contains(tuned)) spec.chosen.try_emplace("tune", "false");
  if (tunes_option(spec)) settings.erase(tuned);

  for (const Option& option : spec.table()) {
    const std::string& name = option.name;
    if (spec.chosen.contains(name) || !settings.contains(name)) continue;
    try {
      spec.chosen[name] = option.type.checked(settings.at(name));
    } catch (const Error& error) {
      throw Error(fmt::format("for {}, `{}` {}", spec.name, name, error.what()));
    }
  }
  if (tunes_option(spec) && spec.chosen.contains(tuned))
    throw Error(
        fmt::format("`tune` chooses `{}` for {}, so give only one of them.", tuned, spec.name));
}

}  // namespace

Settings all_settings(const TrainOptions& options, const Schema& schema) {
  Settings settings = options.settings;
  const auto put = [&](const char* name, bool is_set, const auto& value) {
    if (is_set) settings.try_emplace(name, fmt::to_string(value));
  };
  const auto put_optional = [&](const char* name, const auto& value) {
    put(name, value.has_value(), value.value_or(0));
  };
  put_optional("epochs", options.epochs);
  put_optional("lr", options.lr);
  put_optional("C", options.C);
  put_optional("tolerance", options.tolerance);
  put_optional("gamma", options.gamma);
  put_optional("degree", options.degree);
  put("shuffle", !options.shuffle, false);
  put("tune", options.tune, true);
  put("balanced", options.balanced, true);
  put("kernel", options.kernel.has_value(), name_of(options.kernel.value_or(Kernel())));
  put("hidden", !options.hidden.empty(), fmt::join(options.hidden, "+"));
  put("rule", !options.rule.empty(), options.rule);
  put("image", !schema.image.empty(), fmt::join(schema.image, "x"));
  return settings;
}

std::vector<ModelSpec> configured(std::vector<ModelSpec> specs, const TrainOptions& options,
                                  const Schema& schema) {
  const Settings settings = all_settings(options, schema);
  for (const auto& setting : settings) {
    const auto takes = [&](const ModelSpec& spec) { return spec.takes(setting.first); };
    if (std::ranges::none_of(specs, takes) && std::ranges::none_of(catalogue(), takes))
      throw Error(fmt::format("no model has an option '{}'.", setting.first));
  }
  for (ModelSpec& spec : specs) configure(spec, settings);
  return specs;
}

bool is_balanced(const ModelSpec& spec) {
  return spec.chosen.get_if_set<bool>("balanced").value_or(false);
}

bool tunes_option(const ModelSpec& spec) {
  return spec.chosen.get_if_set<bool>("tune").value_or(false);
}

bool tunes_threshold(const ModelSpec& spec) {
  return spec.chosen.get_if_set<std::string>("threshold") == "auto";
}

// Other scalings leave a column's offset, which in float could swallow its differences.
at::ScalarType input_dtype(const ModelSpec& spec, const Encoder& encoder) {
  const auto is_chosen = [&](const std::string& option) { return spec.chosen.contains(option); };
  return spec.trains_in_float && std::ranges::none_of(spec.need_double, is_chosen) &&
                 encoder.scaling == Scaling::kStandard
             ? at::kFloat
             : encoder.dtype;
}

void check_device(std::span<const ModelSpec> specs, at::Device device) {
  if (device.is_cpu()) return;
  if (!device.is_cuda() || !at::hasCUDA() || device.index() >= static_cast<int>(at::getNumGPUs())) {
    throw Error(
        fmt::format("there is no device '{}' here. A GPU needs a LibTorch built with CUDA, and its "
                    "driver. Leave `device` out to use the CPU.",
                    device.str()));
  }
  if (std::ranges::none_of(specs, &ModelSpec::trains_on_device))
    throw Error(
        "training row by row is sequential, so it runs on the CPU. `device` is for the exact "
        "solvers, the kernel perceptron and the networks.");
}

bool is_dominated(const at::Tensor& y) {
  constexpr double kDominant = 0.7;
  return at::bincount(y).max().item<double>() >= kDominant * static_cast<double>(y.numel());
}

Metric metric_for(std::span<const ModelSpec> specs, const TrainOptions& options,
                  const Dataset& data) {
  for (const ModelSpec& spec : specs) {
    if (options.metric == Metric::kLogLoss && !spec.gives_probabilities) {
      throw Error(spec.name +
                  " gives no probabilities, so it has no log-loss. Choose logistic models, or "
                  "another `metric`.");
    }
    if (spec.chosen.get_if_set<std::string>("threshold") && data.schema.outputs() > 1)
      throw Error("a `threshold` needs two classes. Set one against the rest with `positive`.");
  }
  if (options.metric) return *options.metric;
  if (std::ranges::all_of(specs, tunes_threshold)) {
    const bool few_positives = 2 * data.y.sum().item<int64_t>() <= data.size();
    return few_positives ? Metric::kF1 : Metric::kBalancedAccuracy;
  }
  return std::ranges::all_of(specs, is_balanced) ? Metric::kBalancedAccuracy : Metric::kAccuracy;
}

}  // namespace perceptron::study
