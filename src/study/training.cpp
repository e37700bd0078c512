#include "study/training.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/checks.h"
#include "nn/state.h"
#include "perceptron/error.h"
#include "perceptron/metrics.h"
#include "study/decision.h"
#include "study/tuning.h"

namespace perceptron::study {
namespace {

Settings typed_settings(const TrainOptions& options) {
  Settings settings;
  const auto put = [&](const char* name, const auto& value) {
    if (value) settings[name] = fmt::to_string(*value);
  };
  put("epochs", options.epochs);
  put("lr", options.lr);
  put("C", options.C);
  put("tolerance", options.tolerance);
  put("gamma", options.gamma);
  put("degree", options.degree);
  if (!options.shuffle) settings["shuffle"] = "false";
  if (options.tune) settings["tune"] = "true";
  if (options.balanced) settings["balanced"] = "true";
  if (options.kernel) settings["kernel"] = name_of(*options.kernel);
  if (!options.hidden.empty()) settings["hidden"] = fmt::to_string(fmt::join(options.hidden, "+"));
  if (!options.rule.empty()) settings["rule"] = options.rule;
  return settings;
}

bool is_balanced(const ModelSpec& spec) {
  return spec.chosen.get_if_set<bool>("balanced").value_or(false);
}

}  // namespace

std::vector<ModelSpec> configured(std::vector<ModelSpec> specs, const TrainOptions& options,
                                  const Schema& schema) {
  for (const auto& setting : options.settings) {
    const auto takes = [&](const ModelSpec& spec) { return spec.takes(setting.first); };
    if (std::ranges::none_of(specs, takes) && std::ranges::none_of(catalogue(), takes))
      throw Error(fmt::format("no model has an option '{}'.", setting.first));
  }
  if (options.settings.contains("C") && options.settings.get_if_set<bool>("tune").value_or(false))
    throw Error("`tune` chooses `C`, so give only one of them.");
  Settings typed = typed_settings(options);
  if (!schema.image.empty()) typed["image"] = fmt::to_string(fmt::join(schema.image, "x"));
  for (ModelSpec& spec : specs) {
    if (spec.chosen.contains("C")) spec.chosen.try_emplace("tune", "false");
    for (const Option& option : spec.table()) {
      const std::string& name = option.name;
      if (spec.chosen.contains(name)) continue;
      if (options.settings.contains(name)) {
        try {
          spec.chosen[name] = option.type.checked(options.settings.at(name));
        } catch (const Error& error) {
          throw Error(fmt::format("for {}, `{}` {}", spec.name, name, error.what()));
        }
      } else if (typed.contains(name)) {
        spec.chosen[name] = typed.at(name);  // The module itself checks its range.
      }
    }
  }
  return specs;
}

// Other scalings leave a column's offset, which in float could swallow its differences.
at::ScalarType input_dtype(const ModelSpec& spec, const Encoder& encoder) {
  const auto is_chosen = [&](const std::string& option) { return spec.chosen.contains(option); };
  return spec.trains_in_float && std::ranges::none_of(spec.need_double, is_chosen) &&
                 encoder.scaling == Scaling::kStandard
             ? at::kFloat
             : encoder.dtype;
}

std::shared_ptr<Classifier> make_model(const ModelSpec& spec, int64_t features, int64_t outputs,
                                       at::ScalarType dtype, uint64_t seed) {
  detail::check_weight_count(features, outputs);
  TORCH_CHECK_VALUE(spec.make, "The spec of '", spec.name, "' has no `make`.");
  std::shared_ptr<Classifier> model = spec.make({features, outputs, seed, spec.settings()});
  TORCH_CHECK_VALUE(model != nullptr, "The `make` of '", spec.name, "' gave no model.");
  detail::convert(detail::module_of(*model), {}, dtype);
  return model;
}

FitOptions fit_options(const ModelSpec& spec, const at::Tensor& y, uint64_t seed) {
  const Settings& chosen = spec.chosen;
  return FitOptions()
      .max_epochs(chosen.get_if_set<int64_t>("epochs"))
      .seed(seed)
      .shuffle(chosen.get_if_set<bool>("shuffle").value_or(true))
      .row_weights(is_balanced(spec) ? balanced_weights(y) : at::Tensor());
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

ModelResult fit_as_given(const ModelSpec& spec, const Examples& train, const Job& job) {
  ModelResult result{
      .spec = spec,
      .model = make_model(spec, train.x.size(1), train.outputs, train.x.scalar_type(),
                          job.start != nullptr ? job.start->seed : job.seed),
      .C = spec.settings().get_if_set<double>("C"),
      .decision = {.gives_probabilities = spec.gives_probabilities}};
  if (job.start != nullptr) {
    detail::load_state(detail::state_of(detail::module_of(*result.model)),
                       detail::without_training_tensors(detail::state_of(*job.start->module())));
  }
  const at::Device device = device_for(spec, job);
  const auto move_to = [&](at::Device place) {
    if (!device.is_cpu()) detail::convert(detail::module_of(*result.model), place, {});
  };
  move_to(device);
  result.history = result.model->fit(train.x.to(device), train.y,
                                     fit_options(spec, train.y, job.seed)
                                         .progress(job.progress)
                                         .callbacks(job.callbacks)
                                         .interrupt(job.interrupt));
  move_to(at::kCPU);
  if (spec.gives_probabilities && is_balanced(spec))
    result.decision.offsets = calibrating_offsets(result.model->checked_scores(train.x), train.y);
  return result;
}

ModelResult fit_model(const ModelSpec& spec, const Examples& train, const Job& job) {
  const Stopwatch watch;
  ModelResult result =
      fit_as_given(tunes_C(spec) ? with_tuned_C(spec, train, job) : spec, train, job);
  Decision& decision = result.decision;
  if (tunes_threshold(spec)) {
    decision.threshold = tuned_threshold(result, train, job);
  } else if (const std::optional<double> given = spec.chosen.get_if_set<double>("threshold")) {
    decision.threshold = spec.gives_probabilities ? score_for(*given, decision) : *given;
  }
  result.fit_seconds = watch.seconds();
  return result;
}

at::Tensor measure_on_training_rows(ModelResult& result, const Examples& train) {
  at::Tensor scores;
  if (const LinearClassifier* const linear = result.linear()) {
    const Assessment measured =
        linear->assess(train.x, train.y, fit_options(result.spec, train.y, 0).row_weights());
    scores = measured.scores;
    result.margin = measured.margin;
    result.objective = measured.objective;
  } else {
    scores = result.model->checked_scores(train.x);
  }
  result.train_accuracy = accuracy(result.decision.classes(scores), train.y);
  return scores;
}

}  // namespace perceptron::study
