#include "perceptron/binary_network.h"

#include <ATen/ATen.h>

#include "core/batch.h"
#include "core/checks.h"
#include "core/matrix.h"
#include "core/modes.h"
#include "core/rows_view.h"
#include "nn/binary/binary_trainer.h"
#include "nn/binary/input_bits.h"
#include "nn/layers/images.h"
#include "nn/registration.h"
#include "nn/state.h"

namespace perceptron {
namespace {

constexpr std::string_view kBinary = "BinaryNetwork";

/// A tensor with no rows that stands for the network's input.
at::Tensor input_like(const BinaryNetworkImpl& network) {
  return network.input_thresholds.new_empty({0, network.options.network().in_features()});
}

/// Zero, or NaN for a row that is not finite.
at::Tensor nan_marks(const at::Tensor& rows) {
  return (rows.to_dense() * 0).sum(1, /*keepdim=*/true);
}

/// Runs `job` on the network's trainer. If it throws, the network stays as it was.
void train_bits(BinaryNetworkImpl& network, const at::Tensor& x, std::string_view who,
                const std::function<void(detail::BinaryTrainer&)>& job) {
  const detail::TrainingMode mode(network.counters);
  detail::all_or_nothing(network, [&] {
    const at::Tensor& levels = network.input_thresholds;
    if (levels.numel() == 0) {
      const at::Tensor images = detail::images_as_rows(x, network.options.network());
      const at::Tensor rows = detail::as_rows(images, input_like(network), who).detach();
      TORCH_CHECK_VALUE(rows.size(0) > 0, who, ": the input has no rows.");
      detail::check_finite(rows, rows, who);
      detail::assign(
          levels, detail::fit_input_thresholds(rows, levels.size(1), network.options.input_bits()));
    }
    detail::BinaryTrainer trainer(network);
    job(trainer);
    trainer.publish();
  });
}

}  // namespace

History BinaryNetworkImpl::fit(const at::Tensor& x, const at::Tensor& y, const FitOptions& fit) {
  History history;
  train_bits(*this, x, "fit", [&](detail::BinaryTrainer& trainer) {
    const auto call_back = [&](Epoch& epoch) {
      trainer.publish();
      Epoch own{*this, epoch.history, epoch.number, epoch.limit};
      for (const Callback& callback : fit.callbacks()) callback(own);
      if (fit.progress()) fit.progress()(epoch.number, epoch.limit);
      epoch.stop = own.stop;
    };
    const bool watched = !fit.callbacks().empty() || fit.progress();
    history = trainer.fit(
        x, y, watched ? FitOptions(fit).callbacks({call_back}).progress(Progress()) : fit);
  });
  return history;
}

int64_t BinaryNetworkImpl::step(const at::Tensor& x, const at::Tensor& y, double schedule) {
  int64_t mistakes = 0;
  train_bits(*this, x, "step",
             [&](detail::BinaryTrainer& trainer) { mistakes = trainer.step(x, y, schedule); });
  return mistakes;
}

at::Tensor BinaryNetworkImpl::decision_function(const at::Tensor& x) const {
  const at::Tensor like = input_like(*this);
  if (input_thresholds.numel() == 0 || !detail::suits_loops(like) || !x.is_cpu())
    return unpacked_scores(x);
  const at::Tensor input = detail::images_as_rows(x, options.network());
  const at::Tensor rows = detail::as_rows(input, like, kBinary).detach();
  std::vector<simd::BitLayer> shapes = detail::trained_shapes(*this);
  std::vector<at::Tensor> kept;
  for (size_t l = 0; l < shapes.size(); ++l) {
    shapes[l].weights =
        static_cast<const uint32_t*>(kept.emplace_back(bits[l].contiguous()).const_data_ptr());
    shapes[l].thresholds = kept.emplace_back(thresholds[l].contiguous()).const_data_ptr<int32_t>();
  }
  const at::Tensor levels = input_thresholds.contiguous();
  const auto leads_of = [&](const at::Tensor& block) {
    const at::Tensor values = block.to_dense().contiguous();
    at::Tensor leads = like.new_empty({values.size(0), shapes.back().units});
    AT_DISPATCH_FLOATING_TYPES(like.scalar_type(), "bits", [&] {
      simd::run_bits<scalar_t>({values.size(1) / levels.size(1), levels.size(1), levels.size(0),
                                levels.const_data_ptr<scalar_t>(), shapes},
                               values.const_data_ptr<scalar_t>(), values.size(0),
                               leads.data_ptr<scalar_t>());
    });
    return leads;
  };
  const bool sparse = rows.layout() != at::kStrided;
  const at::Tensor leads =
      sparse ? detail::in_blocks(rows, detail::tile_rows(rows), leads_of) : leads_of(rows);
  return detail::with_batch_shape(
      leads.add_(0.5).mul_(2 * detail::BinaryLayer::scale_of(shapes.back(), /*last=*/true)), input);
}

at::Tensor BinaryNetworkImpl::unpacked_scores(const at::Tensor& x) const {
  const detail::NoAutocast no_autocast;
  const MultilayerPerceptronOptions& shape = options.network();
  const at::Tensor input = detail::images_as_rows(x, shape);
  const at::Tensor rows = detail::as_rows(input, input_like(*this), kBinary).detach();
  if (input_thresholds.numel() == 0)
    return detail::with_batch_shape(nan_marks(rows).repeat({1, shape.out_features()}), input);
  const SignLayers layers = detail::unpacked_layers(*this);
  const auto of_block = [&](const at::Tensor& block) {
    const at::Tensor encoded = detail::to_input_bits(block.to_dense(), input_thresholds);
    return detail::through_layers(layers, encoded, Activation::kSign) + nan_marks(block);
  };
  return detail::with_batch_shape(detail::in_blocks(rows, detail::tile_rows(rows), of_block),
                                  input);
}

BinaryNetworkImpl::BinaryNetworkImpl(BinaryNetworkOptions options_) : options(std::move(options_)) {
  BinaryNetworkImpl::reset();
}

void BinaryNetworkImpl::reset() {
  const MultilayerPerceptronOptions& shape = options.network();
  TORCH_CHECK_VALUE(shape.layers().empty(), kBinary,
                    ": it makes its own layers, so give `hidden` in place of `layers`.");
  detail::check_positive(static_cast<double>(options.input_bits().value_or(1)), "input_bits",
                         kBinary);
  TORCH_CHECK_VALUE(shape.activation() == Activation::kSign,
                    "A `binary` network has sign units, so its `activation` cannot be ",
                    name_of(shape.activation()), ".");
  detail::check_image_options(shape);
  const std::vector<simd::BitLayer> shapes = detail::bit_shapes(shape, 1);
  input_thresholds = register_buffer("input_thresholds", at::zeros({0, shapes[0].bits}));
  bits.clear();
  thresholds.clear();
  for (const simd::BitLayer& layer : shapes) {
    const size_t l = bits.size();
    bits.push_back(register_buffer(c10::str("bits", l), at::zeros({0, simd::kWordBits}, at::kInt)));
    thresholds.push_back(register_buffer(c10::str("thresholds", l),
                                         at::zeros({layer.blocks() * simd::kWordBits}, at::kInt)));
  }
  training_state = detail::BinaryTrainer::empty_state(shapes.size());
  for (const auto& [name, tensor] : training_state) {
    std::string key = c10::str(
        detail::kTrainingOnly,
        name.substr(name.starts_with(detail::kTrainingOnly) ? detail::kTrainingOnly.size() : 0));
    std::ranges::replace(key, '.', '_');
    register_buffer(key, tensor);
  }
  counters = detail::register_counters(*this);
}

void BinaryNetworkImpl::reset_parameters() {
  const detail::TrainingMode mode(counters);
  for (const auto& [name, tensor] : training_state) detail::assign(tensor, at::empty({0}));
  for (const at::Tensor& tensor : buffers())
    detail::assign(tensor, tensor.dim() == 2 ? tensor.slice(0, 0, 0) : at::zeros_like(tensor));
}

void BinaryNetworkImpl::pretty_print(std::ostream& stream) const {
  stream << "perceptron::BinaryNetwork(layers=" << bits.size()
         << ", input_bits=" << input_thresholds.size(0) << ")";
}

}  // namespace perceptron
