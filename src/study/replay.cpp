#include "study/replay.h"

#include <ATen/ATen.h>

#include "study/training.h"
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

}  // namespace

std::optional<Replay> record_replay(const Comparison& comparison) {
  const FirstSplit& first = comparison.first;
  if (first.train_x.size(1) != 2 || first.encoder.schema.outputs() != 1) return {};
  const uint64_t seed = comparison.options.seed;
  ModelSpec spec = comparison.models[comparison.reference].spec;
  const auto make = [&] { return make_model(spec, 2, 1, input_dtype(spec, first.encoder), seed); };
  if (spec.family() != "perceptron" || !std::dynamic_pointer_cast<PerceptronImpl>(make())) {
    spec = configured({find_model("perceptron")}, comparison.options, first.encoder.schema)[0];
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
    ends[i] = weights_of(*fit_as_given(spec, train, {.seed = seed + i}).linear());
  });
  replay.final_weights = at::stack(ends);
  return replay;
}

}  // namespace perceptron::study
