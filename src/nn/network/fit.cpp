// A network's run through its epochs, and the diagnostics that it records.

#include <ATen/ATen.h>

#include "core/matrix.h"
#include "core/modes.h"
#include "nn/layers/stack.h"
#include "nn/network/trainer.h"
#include "perceptron/epochs.h"

namespace perceptron {
namespace detail {
namespace {

/// Dead and flipping units are counted on this many rows. More is more exact, and slower.
constexpr int64_t kProbeRows = 1024;
/// A network that beats guessing on this many rows has not collapsed.
constexpr int64_t kCollapseRows = 2048;

/// A network learns the noise of a small data set if it runs as long as a linear model may. By
/// default it sees about as many rows as MNIST has, in 10 to 1,000 epochs.
int64_t usual_epochs(int64_t rows) {
  return std::clamp<int64_t>(60'000 / rows, 10, 1000);
}

/// Scalar tensors, by the name of their curve. They are read from the device all at once.
using Measures = std::map<std::string, at::Tensor>;

/// For each hidden layer, which of its scores on these rows are above zero.
std::vector<at::Tensor> active_units(const Network& network, at::Tensor rows) {
  std::vector<at::Tensor> active;
  for (size_t l = 0; l < network.hidden.size(); ++l) {
    const at::Tensor scores = network.layers[l]->trace(rows).scores;
    active.push_back(scores.signbit().logical_not_());
    rows = activate(network.options.activation(), to_next_order(network.layers, l, scores));
  }
  return active;
}

Measures layer_measures(const Network& network, const std::vector<at::Tensor>& active,
                        const std::vector<at::Tensor>& before,
                        const std::map<size_t, at::Tensor>& angles) {
  Measures measures;
  for (size_t l = 0; l < active.size(); ++l) {
    const at::Tensor by_unit = active[l].reshape({-1, network.layers[l]->bias.numel()});
    measures[c10::str("layer", l, ".dead")] = by_unit.amin(0).eq(by_unit.amax(0)).mean(at::kDouble);
    measures[c10::str("layer", l, ".flipping")] =
        active[l].ne(before[l]).count_nonzero().to(at::kDouble) / active[l].numel();
  }
  for (const auto& [l, angle] : angles) measures[c10::str("layer", l, ".angle")] = angle;
  return measures;
}

/// Records the measures and checks the weights, with one read of the device.
EpochLoop::Result read_epoch(const SignLayers& layers, const Measures& measures,
                             const at::Tensor& wrong, const at::Tensor& errors, History& history) {
  std::vector<at::Tensor> scalars;
  for (const auto& layer : layers) scalars.push_back(layer->weight.sum() + layer->bias.sum());
  for (const auto& [name, value] : measures) scalars.push_back(value);
  scalars.insert(scalars.end(), {wrong.count_nonzero(), errors.count_nonzero()});
  for (at::Tensor& scalar : scalars) scalar = scalar.to(at::kDouble);
  const at::Tensor read = at::stack(scalars).cpu();
  const double* value = read.const_data_ptr<double>();
  for (size_t l = layers.size(); l-- > 0;) {
    TORCH_CHECK_VALUE(std::isfinite(value[l]), "fit: the weights of layer ", l,
                      " became NaN or infinite. Lower `lr`, or check any rule of your own.");
  }
  value += layers.size();
  for (const auto& measure : measures) history.curves[measure.first].push_back(*value++);
  history.curves["train_error"].push_back(value[0] / static_cast<double>(wrong.numel()));
  return {static_cast<int64_t>(value[0]), /*converged=*/value[1] == 0};
}

/// Whether the network does no better on a sample of these rows than guessing their commonest
/// class, by row weight.
bool has_collapsed(const Network& network, const Minibatch& all, int64_t most_rows) {
  const Minibatch sample =
      most_rows < all.rows.size(0) ? all.select(even_sample(all.rows.size(0), most_rows)) : all;
  const at::Tensor classes = classes_from_scores(sample.targets).cpu();
  const at::Tensor worth = sample.weights.defined()
                               ? sample.weights.flatten().to(at::kCPU, at::kDouble)
                               : at::ones_like(classes, at::kDouble);
  const auto by_guessing = (worth.sum() - at::bincount(classes, worth).max()).item<double>();
  const at::Tensor wrong = network.predict(sample.rows).cpu().ne(classes);
  return by_guessing > 0 && (worth * wrong).sum().item<double>() >= by_guessing * (1 - 1e-9);
}

}  // namespace
}  // namespace detail

History Network::fit(const at::Tensor& x, const at::Tensor& y, const FitOptions& fit) {
  const detail::TrainingMode mode(counters);
  detail::NetworkTrainer trainer(*this, x, y, fit.row_weights(), "fit");
  const detail::Minibatch& all = trainer.all;
  const int64_t count = all.rows.size(0);
  const int64_t batches = (count - 1) / options.batch_size() + 1;  // of nearly equal size
  EpochLoop loop(FitOptions(fit).max_epochs(fit.max_epochs().value_or(detail::usual_epochs(count))),
                 count, counters);
  const at::Tensor probe = trainer.input_for(
      detail::select_rows(all.rows, detail::even_sample(count, detail::kProbeRows)));
  std::vector<at::Tensor> active;

  const auto train_epoch = [&] {
    if (loop.fraction_done() == 0) trainer.measure_input();
    if (active.empty()) active = detail::active_units(*this, probe);
    const at::Tensor order = loop.order().to(counters.device());
    std::vector<at::Tensor> scores, errors;
    // The last pass lives until the next is made. Were all its tensors freed first, the allocator
    // would hand their pages back to the system, only to fault them in again.
    std::unique_ptr<detail::Pass> pass;
    std::map<size_t, at::Tensor> angles;
    trainer.run_centered([&] {
      for (int64_t b = 0; b < batches; ++b) {
        if (fit.interrupt()) fit.interrupt()();
        const int64_t first = count * b / batches;
        detail::Minibatch batch = all.select(order.slice(0, first, count * (b + 1) / batches));
        const double schedule = batch.schedule = 1 - loop.fraction_done() - loop.fraction_of(first);
        pass = trainer.pass(std::move(batch));
        if (b + 1 == batches) angles = pass->angles();
        trainer.move_layers(*pass, schedule, loop.left() * batches - b - 1);
        scores.push_back(pass->scores);
        errors.push_back(pass->error);
      }
    });
    const std::vector<at::Tensor> before =
        std::exchange(active, detail::active_units(*this, probe));
    const at::Tensor wrong =
        detail::misclassified(at::cat(scores), all.targets.index_select(0, order));
    return detail::read_epoch(layers, detail::layer_measures(*this, active, before, angles), wrong,
                              at::cat(errors), loop.history);
  };
  History history = loop.run(*this, Stop::kScheduleEnd, train_epoch);
  history.collapsed = detail::has_collapsed(*this, all, detail::kCollapseRows) &&
                      detail::has_collapsed(*this, all, count);
  return history;
}

}  // namespace perceptron
