#pragma once

#include <ATen/core/Generator.h>

#include "perceptron/multilayer.h"

// A stack of layers, as real-valued and binary networks share it: its shape, and the way through.
namespace perceptron::detail {

struct LayerShape {
  int64_t inputs = 0;  // a dense layer's features, or a convolution's channels
  int64_t units = 0;
  int64_t height = 0, width = 0;  // of a convolution's input; 0 for a dense layer
  int64_t pool = 1;

  int64_t positions() const { return height > 0 ? (height / pool) * (width / pool) : 1; }
};

/// The layers that the options ask for, if each input value becomes `copies` values. It allocates
/// nothing, and refuses a network that is too large.
std::vector<LayerShape> layer_shapes(const MultilayerPerceptronOptions& options,
                                     int64_t copies = 1);

/// A Perceptron or a ConvPerceptron, with zero weights.
std::shared_ptr<SignLayer> make_layer(const LayerShape& shape);

std::shared_ptr<torch::nn::Module> module_of(const std::shared_ptr<SignLayer>& layer);

/// Layers with the same weights and tensors of their own.
SignLayers copies_of(SignLayers layers);

/// Layer l's scores in the order in which the next layer takes them, and the way back from that.
at::Tensor to_next_order(const SignLayers& layers, size_t l, const at::Tensor& scores);
at::Tensor to_own_order(const SignLayers& layers, size_t l, const at::Tensor& values);

at::Tensor activate(Activation activation, const at::Tensor& scores);

/// The last layer's scores for [N, features] rows, by plain tensor code.
at::Tensor through_layers(const SignLayers& layers, const at::Tensor& rows, Activation activation);

}  // namespace perceptron::detail
