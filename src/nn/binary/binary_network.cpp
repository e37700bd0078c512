#include "perceptron/binary_network.h"

#include <ATen/ATen.h>

#include "core/batch.h"
#include "core/checks.h"
#include "core/matrix.h"
#include "core/modes.h"
#include "nn/binary/binary_layer.h"
#include "nn/binary/input_bits.h"
#include "nn/network/layers.h"
#include "nn/registration.h"
#include "nn/state.h"
#include "perceptron/sign.h"

namespace perceptron {
namespace {

constexpr std::string_view kBinary = "BinaryNetwork";

/// Each layer's sizes, with this many bits for a feature.
std::vector<simd::BitLayer> bit_shapes(const MultilayerPerceptronOptions& options,
                                       int64_t input_bits) {
  std::vector<simd::BitLayer> shapes;
  simd::BitLayer dense{.groups = input_bits, .bits = options.in_features()};
  if (!options.convolutions().empty()) {
    int64_t height = options.image()[0];
    int64_t width = options.image()[1];
    dense.bits = input_bits * options.in_features() / (height * width);
    for (const int64_t channels : options.convolutions()) {
      shapes.push_back({9, std::exchange(dense.bits, channels), channels, height, width});
      height /= 2;
      width /= 2;
    }
    dense.groups = height * width;
  }
  std::vector<int64_t> widths = options.hidden();
  widths.push_back(options.out_features());
  for (const int64_t units : widths) {
    detail::check_weight_count(dense.groups * dense.bits, units);
    shapes.push_back({dense.groups, dense.bits, units});
    dense = {.groups = 1, .bits = units};
  }
  return shapes;
}

/// The shapes of a trained network. A file or a caller may have given it any tensors.
std::vector<simd::BitLayer> trained_shapes(const BinaryNetworkImpl& network) {
  std::vector<simd::BitLayer> shapes =
      bit_shapes(network.options.network(), network.input_thresholds.size(0));
  for (size_t l = 0; l < shapes.size(); ++l) {
    TORCH_CHECK_VALUE(
        network.bits[l].numel() == shapes[l].blocks() * shapes[l].words() * simd::kWordBits &&
            network.thresholds[l].numel() == shapes[l].blocks() * simd::kWordBits,
        kBinary, ": the bits of layer ", l, " do not fit its shape.");
  }
  return shapes;
}

/// Unpacked from the network's bits, or with a random start if it has none yet.
std::vector<std::shared_ptr<detail::BinaryLayer>> binary_layers(const BinaryNetworkImpl& network) {
  const bool trained = network.bits[0].numel() > 0;
  const at::Tensor& levels = network.input_thresholds;
  const auto shapes =
      trained ? trained_shapes(network) : bit_shapes(network.options.network(), levels.size(0));
  const auto generator = detail::generator_for(network.options.network().init_seed());
  std::vector<std::shared_ptr<detail::BinaryLayer>> layers;
  for (size_t l = 0; l < shapes.size(); ++l) {
    layers.push_back(std::make_shared<detail::BinaryLayer>(
        shapes[l], l == 0 ? levels : at::Tensor(), l + 1 == shapes.size(), levels.options()));
    trained ? layers[l]->unpack(network.bits[l], network.thresholds[l])
            : layers[l]->start(generator);
  }
  return layers;
}

/// A tensor with no rows that stands for the network's input.
at::Tensor input_like(const BinaryNetworkImpl& network) {
  return network.input_thresholds.new_empty({0, network.options.network().in_features()});
}

/// Zero, or NaN for a row that is not finite.
at::Tensor nan_marks(const at::Tensor& rows) {
  return (rows.to_dense() * 0).sum(1, /*keepdim=*/true);
}

}  // namespace

History BinaryNetworkImpl::fit(const at::Tensor& x, const at::Tensor& y, const FitOptions& fit) {
  const detail::TrainingMode mode(counters);
  const detail::Batch batch(x, y, input_like(*this), options.network().out_features(),
                            "BinaryNetwork::fit");
  detail::check_finite(batch.rows, batch.rows, "BinaryNetwork::fit");
  History history;
  detail::all_or_nothing(*this, [&] {
    if (input_thresholds.numel() == 0)
      detail::assign(
          input_thresholds,
          detail::fit_input_thresholds(batch.rows, input_thresholds.size(1), options.input_bits()));
    const auto layers = binary_layers(*this);
    MultilayerPerceptronImpl trainer(
        MultilayerPerceptronOptions(options.network()).layers({layers.begin(), layers.end()}));
    trainer.to(counters.device());
    trainer.counters.copy_(counters);
    const auto publish = [&] {
      for (size_t l = 0; l < layers.size(); ++l) {
        const auto [own_bits, own_thresholds] = layers[l]->packed();
        detail::assign(bits[l], own_bits);
        thresholds[l].copy_(own_thresholds);
      }
      counters.copy_(trainer.counters);
    };
    const auto call_back = [&](Epoch& epoch) {
      publish();
      Epoch own{*this, epoch.history, epoch.number, epoch.limit};
      for (const Callback& callback : fit.callbacks()) callback(own);
      epoch.stop = own.stop;
    };
    history =
        trainer.fit(x, y, fit.callbacks().empty() ? fit : FitOptions(fit).callbacks({call_back}));
    publish();
  });
  return history;
}

at::Tensor BinaryNetworkImpl::decision_function(const at::Tensor& x) const {
  const at::Tensor like = input_like(*this);
  if (input_thresholds.numel() == 0 || !detail::suits_loops(like) || !x.is_cpu())
    return unpacked_scores(x);
  const at::Tensor rows = detail::as_rows(x, like, kBinary).detach();
  std::vector<simd::BitLayer> shapes = trained_shapes(*this);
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
      leads.add_(0.5).mul_(2 * detail::BinaryLayer::scale_of(shapes.back(), /*last=*/true)), x);
}

at::Tensor BinaryNetworkImpl::unpacked_scores(const at::Tensor& x) const {
  const detail::NoAutocast no_autocast;
  const MultilayerPerceptronOptions& shape = options.network();
  const at::Tensor rows = detail::as_rows(x, input_like(*this), kBinary).detach();
  if (input_thresholds.numel() == 0)
    return detail::with_batch_shape(nan_marks(rows).repeat({1, shape.out_features()}), x);
  const auto layers = binary_layers(*this);
  const auto signs = [](const at::Tensor& scores) { return perceptron::sign(scores); };
  const auto of_block = [&](const at::Tensor& block) {
    return detail::through_layers({layers.begin(), layers.end()}, block, signs) + nan_marks(block);
  };
  return detail::with_batch_shape(detail::in_blocks(rows, detail::tile_rows(rows), of_block), x);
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
  detail::make_layers(detail::shape_of(shape), kBinary);  // It checks the shape.
  const std::vector<simd::BitLayer> shapes = bit_shapes(shape, 1);
  input_thresholds = register_buffer("input_thresholds", at::zeros({0, shapes[0].bits}));
  bits.clear();
  thresholds.clear();
  for (const simd::BitLayer& layer : shapes) {
    const size_t l = bits.size();
    bits.push_back(register_buffer(c10::str("bits", l), at::zeros({0, simd::kWordBits}, at::kInt)));
    thresholds.push_back(register_buffer(c10::str("thresholds", l),
                                         at::zeros({layer.blocks() * simd::kWordBits}, at::kInt)));
  }
  counters = detail::register_counters(*this);
}

void BinaryNetworkImpl::reset_parameters() {
  const detail::TrainingMode mode(counters);
  for (const at::Tensor& tensor : buffers())
    detail::assign(tensor, tensor.dim() == 2 ? tensor.slice(0, 0, 0) : at::zeros_like(tensor));
}

void BinaryNetworkImpl::pretty_print(std::ostream& stream) const {
  stream << "perceptron::BinaryNetwork(layers=" << bits.size()
         << ", input_bits=" << input_thresholds.size(0) << ")";
}

}  // namespace perceptron
