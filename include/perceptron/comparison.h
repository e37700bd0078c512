#pragma once

#include "perceptron/generators.h"
#include "perceptron/pipeline.h"
#include "perceptron/solvers.h"
#include "perceptron/statistics.h"

namespace perceptron {

struct CompareOptions {
  ModelChoices models;             // names or specs; by default the catalogue's choice
  std::optional<int64_t> repeats;  // by default from 200 for small data down to 1 for huge
  TrainOptions train;              // its `progress` counts repeats
  bool replay = true;              // record Comparison::replay, which only the HTML report shows
};

/// Where the repeats come from.
enum class Design : uint8_t {
  kSplits,        // stratified 70/30 splits of one dataset
  kTestSet,       // one test set; repeats differ only in the seed of training
  kFreshSamples,  // new training and test rows from a generator
};

/// A model's test accuracy minus the reference model's, on the repeats that both have.
struct Difference {
  double mean = 0;
  Interval interval;  // 95%, were this the only model compared
  HolmResult holm;    // allowing for the others
  int64_t wins = 0;   // of repeats; of test rows where the bootstrap is used
  int64_t ties = 0;
  int64_t losses = 0;
};

/// A curve over many runs, by epoch: its mean, and the 10th and 90th percentiles. A run that
/// stopped early keeps its last value.
struct Band {
  std::vector<double> mean, low, high;
};

struct ModelStudy {
  ModelSpec spec;
  std::optional<ModelResult> first;     // on the first split, if the model exists there
  std::vector<double> test_accuracies;  // one for each repeat on which it exists
  Estimate test_accuracy;               // their mean
  /// Its mean fraction of the maximum margin, over the repeats where it separates the training
  /// rows.
  std::optional<double> margin_share;
  int64_t separating_repeats = 0;
  std::optional<Difference> difference;
  /// Its History's curves over the repeats, where its spec has them.
  std::map<std::string, Band> curves;
  int64_t collapsed_repeats = 0;  // see History::collapsed
};

/// The first split, encoded, as the models saw it. This is what the figures show.
struct FirstSplit {
  Encoder encoder;
  at::Tensor train_x, train_y, test_x, test_y;
  MaxMargin best;
  std::optional<double> novikoff_bound;  // for the textbook rule, from zero and unweighted
};

/// The plain perceptron on a first split with two features and two classes. Weights are rows
/// (w₁, w₂, b) of a double tensor.
struct Replay {
  at::Tensor rows;           // [steps]: the training row that caused each of the first updates
  at::Tensor weights;        // [steps, 3]: the weights after it
  History history;           // of the whole run, which may be longer
  at::Tensor final_weights;  // [orders, 3]: where it ends from different row orders
};

struct Comparison {
  Design design = Design::kSplits;
  TrainOptions options;
  int64_t rows = 0;
  Separable separable = Separable::kUndecided;  // of all those rows
  FirstSplit first;
  std::optional<Replay> replay;

  int64_t repeats = 0;
  int64_t train_rows = 0;  // of each repeat
  int64_t test_rows = 0;
  int64_t separable_repeats = 0;
  bool bootstrapped = false;      // the differences are over test rows, not over repeats
  double commonest_accuracy = 0;  // of always guessing the commonest training class

  std::vector<ModelStudy> models;
  size_t reference = 0;  // the perceptron, or else the first model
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
