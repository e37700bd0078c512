#pragma once

#include <filesystem>

#include "perceptron/catalogue.h"
#include "perceptron/decision.h"
#include "perceptron/encoder.h"

namespace perceptron {

/// One model after training on one set of rows. What does not apply to it is empty.
struct ModelResult {
  ModelSpec spec;  // with the values that it was trained with
  std::shared_ptr<Classifier> model;
  History history;
  double fit_seconds = 0;
  double train_accuracy = 0;
  std::optional<double> test_accuracy;
  std::optional<double> margin;        // on the encoded training rows
  std::optional<double> margin_share;  // as a fraction of the maximum margin
  std::optional<double> objective;
  std::optional<double> C;  // as given, or as tuned
  Decision decision;
  std::optional<double> tuned;  // the value that `tune` chose for the spec's tunable option

  /// The model if it is a linear one, else null.
  const LinearClassifier* linear() const {
    return dynamic_cast<const LinearClassifier*>(model.get());
  }
};

/// All that prediction needs: from a file's rows to their classes.
struct Pipeline {
  Encoder encoder;
  ModelSpec spec;
  uint64_t seed = 0;
  std::shared_ptr<Classifier> model;
  Decision decision;

  /// Reads a file the way the training file was read.
  Dataset read(const std::filesystem::path& path, Labelled labelled = Labelled::kNo,
               const ReadOptions& read_options = {}) const;

  /// [rows, outputs]
  at::Tensor scores(Dataset data) const;

  /// [rows], indices into classes().
  at::Tensor predict(Dataset data) const;

  /// Of labelled rows.
  Evaluation evaluate(Dataset data) const;

  const std::vector<std::string>& classes() const { return encoder.schema.classes; }

  /// The model as a module, such as a PerceptronImpl. It takes the encoder's output, and knows
  /// nothing of `decision`.
  std::shared_ptr<torch::nn::Module> module() const;
};

struct Trained {
  Pipeline pipeline;
  ModelResult result;
  int64_t rows = 0;
  Evaluation evaluation;     // on those rows; with AUC only where one class dominates
  bool chose_model = false;  // `train` was given none
};

/// Fits an encoder, then the model, on all rows. Here and in `Pipeline`,
/// moving a dataset in saves a copy of it.
Trained train(Dataset data, const ModelChoice& model, const TrainOptions& options = {});

/// Trains by the perceptron rule. The result is `perceptron` if its weights separate the rows, and
/// else `averaged`.
Trained train(Dataset data, const TrainOptions& options = {});

/// Trains a copy of a pipeline's model further, on rows that `Pipeline::read` gave, with its
/// encoder as it is. `options` come before the saved settings. Throws Error for a model that is
/// solved exactly.
Trained train_further(const Pipeline& pipeline, Dataset data, const TrainOptions& options = {});

/// One safetensors file, written in one step; docs/formats.md describes it.
void save_pipeline(const Pipeline& pipeline, const std::filesystem::path& path);
/// A file holds a model's name, settings and tensors, but no code. So a model of your own needs its
/// spec among `own`.
Pipeline load_pipeline(const std::filesystem::path& path, const std::vector<ModelSpec>& own = {});

/// A module's parameters and buffers alone, under the keys of a Python `state_dict`.
void save_weights(const torch::nn::Module& module, const std::filesystem::path& path);

/// Throws, changing nothing, unless the file has each of the module's tensors in its shape.
void load_weights(torch::nn::Module& module, const std::filesystem::path& path);

}  // namespace perceptron
