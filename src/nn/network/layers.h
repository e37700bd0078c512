#pragma once

#include <ATen/core/Generator.h>

#include "perceptron/multilayer.h"

// What the sign network and its backprop baseline share: the layers, and the way through them.
namespace perceptron::detail {

struct NetworkShape {
  int64_t in_features, out_features;
  std::vector<int64_t> convolutions, image, hidden;
};

template <class Options>
NetworkShape shape_of(const Options& options) {
  return {options.in_features(), options.out_features(), options.convolutions(), options.image(),
          options.hidden()};
}

/// With zero weights. Refuses a layer too large to allocate.
SignLayers make_layers(const NetworkShape& shape, std::string_view who);

/// As "layer0", "layer1", ...
void register_layers(torch::nn::Module& network, const SignLayers& layers);

std::shared_ptr<torch::nn::Module> module_of(const std::shared_ptr<SignLayer>& layer);

std::optional<at::Generator> generator_for(std::optional<uint64_t> seed);

/// Normal weights with this standard deviation, and zero biases.
void draw_weights(const SignLayer& layer, double deviation,
                  const std::optional<at::Generator>& generator);

/// A tensor with no rows that stands for the network's input, for `as_rows` and Batch.
at::Tensor input_like(const SignLayers& layers, int64_t in_features);

using Activation = at::Tensor (*)(const at::Tensor&);

/// The last layer's scores for [N, features] rows.
at::Tensor through_layers(const SignLayers& layers, const at::Tensor& rows, Activation activation);

/// The same for any input, a block of rows at a time.
at::Tensor network_scores(const SignLayers& layers, const at::Tensor& x, int64_t in_features,
                          Activation activation, std::string_view who);

/// Whether the loops in simd/ can work on such a tensor.
inline bool suits_loops(const at::Tensor& tensor) {
  return tensor.is_cpu() &&
         (tensor.scalar_type() == at::kFloat || tensor.scalar_type() == at::kDouble);
}

/// tensor += step, scaled to a root mean square of `size`. A step of zeros adds nothing.
void add_normalized(const at::Tensor& tensor, const at::Tensor& step, const at::Tensor& size);

}  // namespace perceptron::detail
