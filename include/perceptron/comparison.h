#pragma once

#include <algorithm>

#include "perceptron/generators.h"
#include "perceptron/perceptron_layer.h"
#include "perceptron/pipeline.h"
#include "perceptron/solvers.h"
#include "perceptron/statistics.h"

namespace perceptron {

/// One of the models' options, and the values to try for it, as in {"hidden", {"16", "64+64"}}.
struct Sweep {
  std::string option;
  std::vector<std::string> values;
};

struct CompareOptions {
  ModelChoices models;             // names or specs; by default the catalogue's choice
  std::optional<int64_t> repeats;  // by default from 200 for small data down to 5 for huge
  TrainOptions train;              // its `progress` counts repeats
  bool replay = true;          // record Comparison::replay, for the report and the figure of orders
  std::vector<int64_t> sizes;  // numbers of training rows, for a learning curve
  Sweep sweep;  // The comparison is repeated for each value, with the same rows and seeds.
};

/// Where the repeats come from.
enum class Design : uint8_t {
  kSplits,        // stratified 70/30 splits of one dataset
  kTestSet,       // one test set; repeats differ only in the seed of training
  kFreshSamples,  // new training and test rows from a generator
  kWhole,         // under 10 rows: all of them train, and nothing is tested
};

constexpr auto names_of(Design /*tag*/) {
  return std::array{"splits", "test_set", "fresh_samples", "whole"};
}

/// How much better one model is than another on the comparison's metric, on the repeats that both
/// have. The intervals are infinite where one repeat hides what the seed does.
struct Difference {
  double mean = 0;
  Interval interval;         // 95%, were this the only pair compared
  Interval joint_interval;   // 95% for all the models at once, by Bonferroni's method
  double p_value = 1;        // adjusted in the same way
  bool significant = false;  // just when the joint interval leaves out zero
  int64_t wins = 0;          // of repeats
  int64_t ties = 0;
  int64_t losses = 0;
};

/// A curve over many runs, by epoch: its mean, and the 10th and 90th percentiles. A run that
/// stopped early keeps its last value.
struct Band {
  std::vector<double> mean, low, high;
};

/// One model on one repeat.
struct Run {
  int64_t repeat = 0;
  uint64_t seed = 0;                // of its training
  std::map<Metric, double> values;  // the comparison's `measures`, on the test rows
  double fit_seconds = 0;
};

struct ModelStudy {
  ModelSpec spec;
  std::optional<ModelResult> first;  // on the first split, if the model exists there
  /// Each of the comparison's `measures` on the test rows, for each repeat on which it exists.
  std::map<Metric, std::vector<double>> measured;
  std::vector<double> test_accuracies;  // those for accuracy
  Estimate test_accuracy;               // their mean
  Estimate score;                       // the mean of those for the comparison's metric
  /// Its mean fraction of the maximum margin, over the repeats where it separates the training
  /// rows.
  std::optional<double> margin_share;
  int64_t separating_repeats = 0;
  std::optional<Difference> difference;  // its gain over the reference model
  std::optional<Difference> behind;      // the best model's gain over it
  /// Its History's curves over the repeats, where its spec has them.
  std::map<std::string, Band> curves;
  int64_t collapsed_repeats = 0;  // see History::collapsed
  std::vector<Run> runs;
};

/// The first split, encoded, as the models saw it. This is what the figures show.
struct FirstSplit {
  Encoder encoder;
  at::Tensor train_x, train_y, test_x, test_y;  // for Design::kWhole, the same rows twice
  MaxMargin best;
  std::optional<double> novikoff_bound;  // for the textbook rule, from zero and unweighted
  at::Tensor train_lines;                // see Dataset::lines
};

/// The plain perceptron on a first split with two features and two classes. Weights are rows
/// (w₁, w₂, b) of a double tensor.
struct Replay {
  at::Tensor rows;           // [steps]: the training row that caused each of the first updates
  at::Tensor weights;        // [steps, 3]: the weights after it
  History history;           // of the whole run, which may be longer
  at::Tensor final_weights;  // [orders, 3]: where it ends from different row orders
  at::Tensor start;          // [3]
  at::Tensor rates;          // [steps]: the multiple of its row that each update adds; y by default
  PerceptronOptions options{2};
};

struct Comparison {
  Design design = Design::kSplits;
  TrainOptions options;
  Metric metric = Metric::kAccuracy;
  /// That metric and accuracy. Where one class dominates, also balanced accuracy and AUC.
  std::vector<Metric> measures;

  int64_t rows = 0;
  std::vector<int64_t> class_rows;
  std::vector<std::string> notes;  // see Dataset::notes
  /// The rows that equal an earlier one. With a test set, the test rows that equal a training row.
  int64_t copies = 0;
  int64_t expected_copies = 0;  // see Copies::expected
  int64_t groups = 0;  // that the splits kept whole: the dataset's own, or else each row's copies
  bool copies_are_groups = false;
  Separable separable = Separable::kUndecided;        // of all those rows
  Separable fresh_separable = Separable::kUndecided;  // of a generator's many test rows
  FirstSplit first;
  std::optional<Replay> replay;

  int64_t repeats = 0;
  int64_t train_rows = 0;  // of the first repeat
  int64_t test_rows = 0;
  int64_t separable_repeats = 0;
  double commonest_accuracy = 0;  // of always guessing the commonest training class

  std::vector<ModelStudy> models;
  size_t reference = 0;  // the perceptron, or else the first model
  size_t best = 0;       // of those that exist on nearly all repeats
  /// Guessing without the features: the commonest class, but the positive one for F1, and the
  /// classes' fractions for log-loss. It has only its scores, and `behind`.
  ModelStudy baseline;

  /// One for each of CompareOptions::sizes, from the least. This comparison repeats the last.
  std::vector<Comparison> by_size;
  /// The same for each value of the sweep, in the order given.
  Sweep sweep;
  std::vector<Comparison> by_value;

  /// Without one, nothing is found out about separability or margins, and there is no replay.
  bool has_linear_model() const {
    return !std::ranges::all_of(models,
                                [](const ModelStudy& model) { return model.spec.is_nonlinear; });
  }
};

/// Every function here gives the same result at any thread count, if its models do.
Comparison compare(const Dataset& data, const CompareOptions& options = {});
Comparison compare(const Dataset& train, const Dataset& test, const CompareOptions& options = {});

struct FreshSamples {
  Generator generator;
  int64_t train_rows = 70;
  int64_t test_rows = 2000;
  bool separable = false;  // draw training rows again until a line separates them
};

Comparison compare(const FreshSamples& samples, const CompareOptions& options = {});

/// A split of builtin_sample() as the first, then fresh separable samples from its generator.
Comparison compare_builtin(const CompareOptions& options = {});

}  // namespace perceptron
