#include "study/margins.h"

#include <ATen/ATen.h>

#include "support/parallel.h"

namespace perceptron::study {
namespace {

constexpr int64_t kMostReplayedUpdates = 500;
/// The row orders to train on: as many as take kOrdersWork steps in all, within these bounds.
constexpr int64_t kFewestOrders = 3;
constexpr int64_t kMostOrders = 40;
constexpr int64_t kOrdersWork = 100'000'000;

at::Tensor weights_of(const LinearClassifier& model) {
  return at::cat({model.weight[0], model.bias}).to(at::kDouble);
}

/// A sparse multiply-add takes about ten times as long as a dense one.
SolverOptions bounded_effort(const at::Tensor& x) {
  SolverOptions options;
  if (x.layout() != at::kStrided) options.work_limit() /= 10;
  return options;
}

}  // namespace

Margins::Margins(const Examples& train, const Interrupt& interrupt) {
  const Stopwatch watch;
  best = max_margin(train.x, train.y, bounded_effort(train.x).interrupt(interrupt));
  seconds = watch.seconds();
  if (best.separable == Separable::kYes)
    novikoff_bound = perceptron::novikoff_bound(train.x, best.solution.weight, best.solution.bias);
}

std::optional<ModelResult> Margins::as_result(const ModelSpec& spec, const Examples& train) const {
  if (!spec.is_max_margin || spec.chosen.contains("tolerance") || spec.chosen.contains("threshold"))
    return {};
  ModelResult result{
      .spec = spec,
      .model = make_model(spec, train.x.size(1), train.outputs, train.x.scalar_type(), 0),
      .history = {.stop = best.solution.converged ? Stop::kConverged : Stop::kWorkLimit},
      .fit_seconds = seconds};
  result.linear()->weight.copy_(best.solution.weight);
  result.linear()->bias.copy_(best.solution.bias);
  return result;
}

Separable separability_of(const Dataset& data, std::optional<Scaling> scaling) {
  const at::Tensor x = Encoder::fit(data, scaling).transform(data);
  return separability(x, data.y, bounded_effort(x)).answer;
}

std::optional<Replay> record_replay(const Comparison& comparison) {
  const FirstSplit& first = comparison.first;
  if (first.train_x.size(1) != 2 || first.encoder.schema.outputs() != 1) return {};
  const uint64_t seed = comparison.options.seed;
  ModelSpec spec = comparison.models[comparison.reference].spec;
  const auto make = [&] { return make_model(spec, 2, 1, input_dtype(spec, first.encoder), seed); };
  const auto reference = std::dynamic_pointer_cast<PerceptronImpl>(make());
  if (reference == nullptr || reference->options.variant() != Variant::kPlain) {
    const ModelSpec& plain = *std::ranges::find_if(catalogue(), &ModelSpec::is_reference);
    spec = configured({plain}, comparison.options, first.encoder.schema)[0];
  }

  const Examples train{first.train_x.to_dense().to(input_dtype(spec, first.encoder)),
                       first.train_y};
  const auto model = std::dynamic_pointer_cast<PerceptronImpl>(make());
  const at::Tensor start = weights_of(*model);
  const FitOptions fit = fit_options(spec, train.y, seed).record_updates(kMostReplayedUpdates);
  Replay replay{.history = model->fit(train.x, train.y, fit)};
  replay.rows = at::tensor(replay.history.update_rows);
  at::Tensor rates = 2 * model->options.lr() * (2 * train.y - 1).to(at::kDouble);
  if (fit.row_weights().defined()) rates *= fit.row_weights();
  const at::Tensor steps =
      at::constant_pad_nd(train.x.to(at::kDouble), {0, 1}, model->options.bias_share()) *
      rates.unsqueeze(1);
  replay.weights = start + steps.index_select(0, replay.rows).cumsum(0);
  replay.start = start;
  replay.rates = rates.index_select(0, replay.rows);
  replay.options = model->options;

  const int64_t work = train.y.numel() * fit.epoch_limit(train.y.numel());
  std::vector<at::Tensor> ends(std::clamp(kOrdersWork / work, kFewestOrders, kMostOrders));
  spec.chosen["shuffle"] = "true";
  parallel_for(std::ssize(ends), [&](int64_t i) {
    ends[i] = weights_of(*fit_once(spec, train, {.seed = seed_of_run(seed, i)}).linear());
  });
  replay.final_weights = at::stack(ends);
  return replay;
}

}  // namespace perceptron::study
