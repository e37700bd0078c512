#include "nn/network/minibatches.h"

#include <ATen/ATen.h>

#include "core/checks.h"
#include "core/labels.h"
#include "core/matrix.h"
#include "core/products.h"
#include "perceptron/epochs.h"

namespace perceptron::detail {
namespace {

/// A network that beats guessing on this many rows has not collapsed.
constexpr int64_t kCollapseRows = 2048;

/// Whether the network does no better on these rows than guessing their commonest class, by row
/// weight.
bool has_collapsed(const Classifier& network, const Minibatch& all, int64_t most_rows) {
  const at::Tensor chosen = even_sample(all.rows.size(0), most_rows).to(all.targets.device());
  const at::Tensor targets = all.targets.index_select(0, chosen);
  const at::Tensor worth = all.weights.defined()
                               ? all.weights.index_select(0, chosen).flatten().to(at::kDouble)
                               : at::ones_like(chosen, at::kDouble);
  const at::Tensor scores = network.checked_scores(
      chosen.numel() < all.rows.size(0) ? select_rows(all.rows, chosen) : all.rows);
  const auto by_guessing =
      (worth.sum() - at::bincount(classes_from_scores(targets), worth).max()).item<double>();
  return by_guessing > 0 &&
         (worth * misclassified(scores, targets)).sum().item<double>() >= by_guessing * (1 - 1e-9);
}

/// Records the measures and checks the weights, with one read of the device. Returns the updates.
int64_t read_epoch(const NetworkTraining& training, const Measures& measures,
                   const at::Tensor& errors, History& history) {
  std::vector<at::Tensor> scalars;
  for (const auto& layer : training.layers)
    scalars.push_back(layer->weight.sum() + layer->bias.sum());
  for (const auto& [name, value] : measures) scalars.push_back(value);
  scalars.push_back(errors.count_nonzero());
  for (at::Tensor& scalar : scalars) scalar = scalar.to(at::kDouble);
  const at::Tensor read = at::stack(scalars).cpu();
  const double* value = read.const_data_ptr<double>();
  for (size_t l = training.layers.size(); l-- > 0;) {
    TORCH_CHECK_VALUE(std::isfinite(value[l]), training.who, ": the weights of layer ", l,
                      " became NaN or infinite. Check the error that it is given, the learning "
                      "rate, and the input's scale.");
  }
  value += training.layers.size();
  for (const auto& measure : measures) history.curves[measure.first].push_back(*value++);
  return static_cast<int64_t>(*value);
}

}  // namespace

Minibatch all_rows(const at::Tensor& x, const at::Tensor& y, const at::Tensor& row_weights,
                   const at::Tensor& like, int64_t outputs, std::string_view who) {
  const Batch batch(x, y, like, outputs, who);
  check_finite(batch.rows, batch.rows, who);
  const at::Tensor weights = to_row_weights(row_weights, batch.size(), like.scalar_type(), who);
  return {batch.rows, batch.signs.to(like.options()),
          weights.defined() ? weights.to(like.device()).unsqueeze(1) : weights};
}

at::Tensor misclassified(const at::Tensor& scores, const at::Tensor& targets) {
  return classes_from_scores(scores).ne(classes_from_scores(targets));
}

History train_network(Classifier& network, const at::Tensor& counters, const Minibatch& all,
                      const FitOptions& fit, const NetworkTraining& training) {
  const int64_t count = all.rows.size(0);
  const int64_t batches =
      std::min((count - 1) / training.batch_size + 1, std::max<int64_t>(1, count / 2));
  const bool stays_sparse = is_very_sparse(all.rows);
  // A network learns the noise of a small data set if it runs as long as a linear model may.
  const int64_t usual_epochs = std::clamp<int64_t>(60'000 / count, 10, 1000);
  EpochLoop loop(FitOptions(fit).max_epochs(fit.max_epochs().value_or(usual_epochs)), count,
                 counters);

  const auto train_epoch = [&]() -> EpochLoop::Result {
    const at::Tensor order = loop.order().to(all.targets.device());
    const at::Tensor targets = all.targets.index_select(0, order);
    const at::Tensor scores = at::empty_like(all.targets);
    const at::Tensor errors = at::empty_like(all.targets);
    for (int64_t b = 0; b < batches; ++b) {
      if (fit.interrupt()) fit.interrupt()();
      const int64_t first = count * b / batches;
      const int64_t last = count * (b + 1) / batches;
      const at::Tensor chosen = order.slice(0, first, last);
      const at::Tensor rows = select_rows(all.rows, chosen);
      const Output output =
          training.step({stays_sparse ? rows : rows.to_dense(), targets.slice(0, first, last),
                         all.weights.defined() ? all.weights.index_select(0, chosen) : all.weights,
                         1 - loop.fraction_done() - loop.fraction_of(first), count,
                         b == 0 && loop.fraction_done() == 0, b + 1 == batches});
      scores.slice(0, first, last) = output.scores;
      errors.slice(0, first, last) = output.error;
    }
    Measures measures = training.end_epoch ? training.end_epoch() : Measures();
    measures["train_error"] = misclassified(scores, targets).mean(at::kDouble);
    const int64_t updates = read_epoch(training, measures, errors, loop.history);
    return {updates, /*converged=*/updates == 0};
  };
  History history = loop.run(network, Stop::kScheduleEnd, train_epoch, training.publish);
  history.collapsed =
      has_collapsed(network, all, kCollapseRows) && has_collapsed(network, all, count);
  return history;
}

}  // namespace perceptron::detail
