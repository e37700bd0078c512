#pragma once

#include "perceptron/dataset.h"
#include "perceptron/scaling.h"

namespace perceptron {

struct Vocabulary;

/// Turns a Dataset's rows into a model's features. It fills and flags missing numbers, scales the
/// numeric columns, gives each category a 0/1 feature, and weighs the words of a text column. All
/// of that is fitted on the training rows alone.
struct Encoder {
  /// By default tables are standardized, and LIBSVM and IDX data divided by their largest values.
  static Encoder fit(const Dataset& train, std::optional<Scaling> scaling = {});

  /// [rows, features()]; CSR for sparse data, for text, and where categories make most features
  /// zero. A category that training never saw sets none of its column's features. A dataset that is
  /// moved in lends its memory to the result.
  at::Tensor transform(Dataset data) const;

  int64_t features() const;
  std::string feature_name(int64_t feature) const;

  /// A linear model's weights [outputs, features()] and bias, as they would be if no number were
  /// scaled: in the columns' own units.
  std::pair<at::Tensor, at::Tensor> unscaled(const at::Tensor& weight,
                                             const at::Tensor& bias) const;

  Schema schema;  // with the categories that the training rows have
  Scaling scaling = Scaling::kNone;
  at::Tensor fill;                     // [inputs], for tables: a missing cell's value
  at::Tensor mean;                     // [inputs]; 0 for categories and text
  at::Tensor scale;                    // [inputs]; 1 for categories and text
  at::ScalarType dtype = at::kDouble;  // of the features; `fit` takes the rows' own
  std::map<int64_t, std::shared_ptr<const Vocabulary>> vocabularies;  // by input
};

/// A file as a module's float input, and its class indices, in one call. It is encoded by all of
/// its own rows; to hold some out, split a Dataset first and fit an Encoder on the training part.
/// It returns no notes, so a column that would be left out is an error until `options` names it.
std::pair<at::Tensor, at::Tensor> read_tensors(const std::filesystem::path& path,
                                               const ReadOptions& options = {});

}  // namespace perceptron
