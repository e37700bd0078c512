#pragma once

#include <memory>

#include "perceptron/classifier.h"
#include "perceptron/option.h"

namespace perceptron {

/// What a model is built from.
struct Blueprint {
  int64_t features = 0;
  int64_t outputs = 1;  // 1 for two classes, else one for each
  uint64_t seed = 0;    // for a random start; repeats run on several threads, so use no global one
  Settings settings;    // a value for each option in the spec's table
};

/// How a model is trained, and so which of its figures mean anything.
enum class Training : uint8_t { kMistakes, kDescent, kExact };

/// What `tune` chooses, by cross-validation inside the training rows.
struct Tuning {
  std::string option;
  std::vector<double> values;  // Of two that do equally well, the earlier one is chosen.
};

/// All that a study knows of a model. Only `name` and `make` are needed.
struct ModelSpec {
  std::string name;
  std::string summary;
  /// An untrained model, which must be a torch::nn::Module too. The study converts it to its
  /// input's dtype, and its parameters and buffers are what a model file holds.
  std::function<std::shared_ptr<Classifier>(const Blueprint&)> make;
  std::vector<Option> options;
  Training training = Training::kMistakes;
  double effort = 1;  // its training time, in perceptrons; sets the default number of repeats
  bool compared_by_default = false;
  bool gives_probabilities = false;
  bool is_reference = false;  // `compare` measures each model's gain over this one
  bool is_max_margin = false;
  bool is_nonlinear = false;
  bool trains_on_device = false;  // the one that the study is given; else always on the CPU
  bool trains_in_float = false;   // for speed, wherever the rows are standardized
  bool has_curves = false;        // `compare` records its test error by epoch, and keeps its curves
  std::vector<std::string> need_double;  // the options that undo `trains_in_float` when chosen
  Tuning tuning;                         // by default the option `C`, if there is one
  Settings chosen;                       // the values that replace defaults

  /// A copy with these values, as in "C=10:tolerance=1e-3", and with them added to its name.
  /// Throws Error for an option that it lacks, or a bad value.
  ModelSpec with(std::string_view values) const;

  /// The name without such values.
  std::string family() const { return name.substr(0, name.find(':')); }

  /// `options`, and those that the study itself applies: `balanced` and `threshold`, `epochs` and
  /// `shuffle` unless the training is exact, and `tune` where there is something to tune.
  std::vector<Option> table() const;
  bool takes(std::string_view option) const;

  /// `tuning`, or its default. The option is empty where there is nothing to tune.
  Tuning tunable() const;

  /// The value of every option in the table.
  Settings settings() const;
};

}  // namespace perceptron
