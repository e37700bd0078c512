#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "perceptron/classifier.h"
#include "perceptron/kernel.h"
#include "perceptron/scaling.h"

namespace perceptron {

/// The settings of a study. Each model takes those that apply to it.
struct TrainOptions {
  std::optional<Scaling> scaling;  // see Encoder::fit
  uint64_t seed = 0;
  std::optional<int64_t> epochs;  // the limit
  bool shuffle = true;
  std::optional<double> lr;
  double C = 1;
  std::optional<double> tolerance;  // see SolverOptions
  bool tune = false;                // choose C by cross-validation inside the training rows
  bool balanced = false;            // weigh each class inversely to its size

  Kernel kernel = Kernel::kRbf;
  std::optional<double> gamma;
  int64_t degree = 3;

  std::vector<int64_t> hidden;    // the widths of the hidden layers; empty for the default
  std::string rule = "backward";  // one of hidden_rule_names()

  Progress progress;

  FitOptions fit_options() const;
};

/// How a model is trained, and so which of its figures mean anything.
enum class Training : uint8_t { kMistakes, kDescent, kExact };

/// One entry of the catalogue: all that the rest of the program knows of a model.
struct ModelInfo {
  std::string_view name;
  std::string_view summary;
  std::shared_ptr<Classifier> (*make)(int64_t features, int64_t outputs, const TrainOptions&);
  Training training = Training::kMistakes;
  double effort = 1;  // its training time, in perceptrons; sets the default number of repeats
  bool compared_by_default = false;
  bool uses_C = false;
  bool gives_probabilities = false;
  bool is_max_margin = false;
  bool is_curved = false;
  /// The command line's options that it takes, of those that not every model does.
  std::string_view options;
};

std::span<const ModelInfo> catalogue();

/// The model that the others are measured against.
const ModelInfo& plain_perceptron();

/// Throws Error, with the names there are, for any other.
const ModelInfo& find_model(std::string_view name);

std::vector<std::string> hidden_rule_names();

}  // namespace perceptron
