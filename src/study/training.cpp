#include "study/training.h"

#include <fmt/format.h>
#include <torch/nn/module.h>

#include <array>

#include "perceptron/error.h"
#include "perceptron/metrics.h"
#include "perceptron/sparse.h"
#include "perceptron/split.h"
#include "support/parallel.h"

namespace perceptron::study {
namespace {

constexpr int64_t kMaxWeights = 500'000'000;

at::Tensor row_weights(const at::Tensor& y, const TrainOptions& options) {
  return options.balanced ? balanced_weights(y) : at::Tensor();
}

/// The C with the most right answers in 5-fold cross-validation; of equals, the nearest to 1.
double tune_C(const ModelInfo& info, const Examples& train, TrainOptions options) {
  constexpr std::array kCandidates{1.0, 0.1, 10.0, 0.01, 100.0, 0.001, 1000.0};
  const std::vector<Split> folds =
      stratified_folds(train.y, std::min<int64_t>(5, train.y.numel()), options.seed);
  const at::Tensor worth =
      options.balanced ? balanced_weights(train.y) : at::ones(train.y.sizes(), at::kDouble);
  options.tune = false;
  options.progress = {};
  std::array<double, kCandidates.size()> right{};
  for (const Split& fold : folds) {
    const Examples inner{select_rows(train.x, fold.train), train.y.index_select(0, fold.train),
                         train.outputs};
    const at::Tensor held_out = select_rows(train.x, fold.test);
    parallel_for(std::ssize(kCandidates), [&](int64_t c) {
      TrainOptions trial = options;
      trial.C = kCandidates[c];
      const at::Tensor predicted = fit_model(info, inner, trial).model->predict(held_out);
      right[c] +=
          (predicted.eq(train.y.index_select(0, fold.test)) * worth.index_select(0, fold.test))
              .sum()
              .item<double>();
    });
  }
  return kCandidates[std::ranges::max_element(right) - right.begin()];
}

}  // namespace

void check_weight_count(int64_t features, int64_t units) {
  if (features * units <= kMaxWeights) return;
  throw Error(
      fmt::format("{} features times {} classes or units is over the limit of 500,000,000 weights. "
                  "Renumber the features, or hash them into fewer.",
                  features, units));
}

std::shared_ptr<Classifier> make_model(const ModelInfo& info, int64_t features, int64_t outputs,
                                       at::ScalarType dtype, const TrainOptions& options) {
  check_weight_count(features, outputs);
  std::shared_ptr<Classifier> model = info.make(features, outputs, options);
  dynamic_cast<torch::nn::Module&>(*model).to(dtype);
  return model;
}

ModelResult fit_model(const ModelInfo& info, const Examples& train, TrainOptions options) {
  const Stopwatch watch;
  if (options.tune && info.uses_C) options.C = tune_C(info, train, options);
  ModelResult result{
      .info = &info,
      .model = make_model(info, train.x.size(1), train.outputs, train.x.scalar_type(), options)};
  result.history = result.model->fit(
      train.x, train.y, options.fit_options().row_weights(row_weights(train.y, options)));
  result.fit_seconds = watch.seconds();
  if (info.uses_C) result.C = options.C;
  return result;
}

void measure_on_training_rows(ModelResult& result, const Examples& train,
                              const TrainOptions& options) {
  const LinearClassifier* const linear = result.linear();
  if (linear == nullptr) {
    result.train_accuracy = accuracy(result.model->predict(train.x), train.y);
    return;
  }
  const Assessment measured = linear->assess(train.x, train.y, row_weights(train.y, options));
  result.train_accuracy = accuracy(classes_from_scores(measured.scores), train.y);
  result.margin = measured.margin;
  result.objective = measured.objective;
}

}  // namespace perceptron::study
