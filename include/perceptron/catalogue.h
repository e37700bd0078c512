#pragma once

#include <span>

#include "perceptron/kernel.h"
#include "perceptron/metrics.h"
#include "perceptron/model_spec.h"
#include "perceptron/multilayer.h"
#include "perceptron/scaling.h"

namespace perceptron {

/// The built-in models.
std::span<const ModelSpec> catalogue();

/// Those that `compare` takes when it is given none.
std::vector<ModelSpec> default_models(std::optional<Metric> metric = {});

/// The spec for a name such as "svm" or "svm:C=10", from `own` or else the catalogue. Throws Error,
/// with the names there are, for any other.
ModelSpec find_model(std::string_view name, std::span<const ModelSpec> own = {});

/// The spec of `multilayer`, under another name. Each of these that is not empty takes the place of
/// its options. The name may set options, as in "mine:lr=0.1". Each model that is made from the
/// spec trains its own copy of any `layers`.
ModelSpec network_spec(const std::string& name, HiddenRule rule, OutputError output_error = {},
                       SignLayers layers = {});

/// A model as `train` and `compare` take it: a spec, or a name for `find_model`.
struct ModelChoice : ModelSpec {
  /* implicit */ ModelChoice(ModelSpec spec) : ModelSpec(std::move(spec)) {}

  template <std::convertible_to<std::string_view> Name>
  /* implicit */ ModelChoice(const Name& text) : ModelSpec(find_model(text)), by_name(true) {}

  operator const std::string&() const { return name; }

  bool by_name = false;
};

struct ModelChoices : std::vector<ModelChoice> {
  using vector::vector;

  template <class T>
  /* implicit */ ModelChoices(const std::vector<T>& models)
      : vector(models.begin(), models.end()) {}
};

/// The settings of a study. Each model takes those that are in its table, unless its spec has
/// chosen a value of its own.
struct TrainOptions {
  std::optional<Scaling> scaling;  // see Encoder::fit
  uint64_t seed = 0;

  // The commonest options, typed. They pass the same checks as those in `settings`.
  std::optional<int64_t> epochs;
  bool shuffle = true;
  std::optional<double> lr;
  std::optional<double> C;
  std::optional<double> tolerance;
  bool tune = false;
  bool balanced = false;
  std::optional<Kernel> kernel;
  std::optional<double> gamma;
  std::optional<int64_t> degree;
  std::vector<int64_t> hidden;
  std::string rule;

  Progress progress;

  /// Any option by its name, as in {{"bias_share", "0.01"}}.
  Settings settings;

  /// What `compare` compares, and what `tune` and `threshold=auto` seek. By default accuracy, but
  /// F1 where every model has `threshold=auto` and the positive class is the smaller, and else
  /// balanced accuracy where every model has that or `balanced`.
  std::optional<Metric> metric;

  Interrupt interrupt;

  /// Where the models that can use a device train. Results come back to the CPU.
  at::Device device = at::kCPU;
};

}  // namespace perceptron
