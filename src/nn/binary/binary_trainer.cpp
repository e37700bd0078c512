#include "nn/binary/binary_trainer.h"

#include <ATen/ATen.h>

#include "nn/binary/input_bits.h"
#include "nn/state.h"

namespace perceptron::detail {

std::vector<simd::BitLayer> bit_shapes(const MultilayerPerceptronOptions& options,
                                       int64_t input_bits) {
  std::vector<simd::BitLayer> shapes;
  int64_t groups = input_bits;
  for (const LayerShape& layer : layer_shapes(options, input_bits)) {
    shapes.push_back(layer.height > 0
                         ? simd::BitLayer{9, layer.inputs, layer.units, layer.height, layer.width}
                         : simd::BitLayer{groups, layer.inputs / groups, layer.units});
    shapes.back().pools = layer.pool == 2;
    groups = layer.positions();
  }
  return shapes;
}

std::vector<simd::BitLayer> trained_shapes(const BinaryNetworkImpl& network) {
  std::vector<simd::BitLayer> shapes =
      bit_shapes(network.options.network(), network.input_thresholds.size(0));
  for (size_t l = 0; l < shapes.size(); ++l) {
    TORCH_CHECK_VALUE(
        network.bits[l].numel() == shapes[l].blocks() * shapes[l].words() * simd::kWordBits &&
            network.thresholds[l].numel() == shapes[l].blocks() * simd::kWordBits,
        "BinaryNetwork: the bits of layer ", l, " do not fit its shape.");
  }
  return shapes;
}

SignLayers unpacked_layers(const BinaryNetworkImpl& network) {
  const bool trained = network.bits[0].numel() > 0;
  const at::Tensor& levels = network.input_thresholds;
  const auto shapes = layer_shapes(network.options.network(), levels.size(0));
  const auto packings =
      trained ? trained_shapes(network) : bit_shapes(network.options.network(), levels.size(0));
  SignLayers layers;
  for (size_t l = 0; l < shapes.size(); ++l) {
    auto layer = std::make_shared<BinaryLayer>(shapes[l], packings[l], l == 0,
                                               l + 1 == shapes.size(), levels.options());
    if (trained) layer->unpack(network.bits[l], network.thresholds[l]);
    layers.push_back(layer);
  }
  return layers;
}

BinaryTrainer::BinaryTrainer(const BinaryNetworkImpl& network)
    : Network(
          MultilayerPerceptronOptions(network.options.network()).layers(unpacked_layers(network))),
      network_(network) {
  build(*this);
  if (network.training_state.at("steps").numel() > 0)
    load_state(state_of(*this), network.training_state);
  counters.copy_(network.counters);
}

void BinaryTrainer::publish() const {
  for (size_t l = 0; l < layers.size(); ++l) {
    const auto [bits, thresholds] = dynamic_cast<const BinaryLayer&>(*layers[l]).packed();
    assign(network_.bits[l], bits);
    assign(network_.thresholds[l], thresholds);
  }
  for (const auto& [name, tensor] : state_of(*this))
    assign(network_.training_state.at(name), tensor);
  network_.counters.copy_(counters);
}

// The names and dtypes depend on the number of layers alone, so a tiny network shows them.
State BinaryTrainer::empty_state(size_t layers) {
  State state = state_of(MultilayerPerceptronImpl(
      MultilayerPerceptronOptions(1).hidden(std::vector<int64_t>(layers - 1, 1)).init_seed(0)));
  for (auto& [name, tensor] : state) tensor = tensor.new_empty({0});
  return state;
}

at::Tensor BinaryTrainer::encode(const at::Tensor& rows) const {
  return to_input_bits(rows, network_.input_thresholds);
}

}  // namespace perceptron::detail
