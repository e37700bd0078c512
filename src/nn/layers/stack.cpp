#include "nn/layers/stack.h"

#include <ATen/ATen.h>

#include "core/checks.h"
#include "nn/layers/images.h"
#include "perceptron/conv_perceptron.h"
#include "perceptron/sign.h"

namespace perceptron::detail {
namespace {

/// Prediction takes 256 rows at a time, and their scores must fit in memory.
constexpr double kMostScoresInRow = 20'000'000;

/// In double, since a product of sizes can overflow an integer.
void check_size(const std::vector<LayerShape>& shapes) {
  double weights = 0;
  for (const LayerShape& shape : shapes) {
    const auto units = static_cast<double>(shape.units);
    const double scores =
        units * static_cast<double>(std::max<int64_t>(1, shape.height * shape.width));
    if (scores > kMostScoresInRow) {
      throw Error(c10::str("a layer with ", shape.units, shape.height > 0 ? " channels" : " units",
                           " is over the limit of 20,000,000 scores for one row. Make it smaller "
                           "in `hidden`."));
    }
    weights += units * static_cast<double>(shape.inputs) * (shape.height > 0 ? 9 : 1);
    if (weights > kMostWeights) {
      throw Error(c10::str("a layer of ", shape.units, " units on ", shape.inputs,
                           " inputs takes the network over the limit of 500,000,000 weights. "
                           "Choose narrower layers in `hidden`."));
    }
  }
}

/// Whether a dense layer takes a convolution's scores here.
bool is_flattened(const SignLayers& layers, size_t l) {
  return l + 1 < layers.size() && layers[l]->weight.dim() == 4 && layers[l + 1]->weight.dim() == 2;
}

}  // namespace

std::vector<LayerShape> layer_shapes(const MultilayerPerceptronOptions& options, int64_t copies) {
  const std::vector<int64_t>& pools = options.pools();
  TORCH_CHECK_VALUE(pools.empty() || (pools.size() == options.convolutions().size() &&
                                      std::ranges::min(pools) >= 1 && std::ranges::max(pools) <= 2),
                    "A network's `pools` must hold 1 or 2 for each convolution.");
  std::vector<LayerShape> shapes;
  int64_t features = copies * options.in_features();
  if (!options.convolutions().empty()) {
    std::vector<int64_t> image = image_shape(options);
    TORCH_CHECK_VALUE(!image.empty(), "A convolution needs the `image` that each row's ",
                      options.in_features(), " features make, as height x width.");
    image[2] *= copies;
    for (const int64_t channels : options.convolutions()) {
      const int64_t pool = pools.empty() ? 2 : pools[shapes.size()];
      TORCH_CHECK_VALUE(image[0] >= pool && image[1] >= pool, "Each pooling halves the image, and ",
                        c10::Join("x", options.image()), " allows only ", shapes.size(),
                        " of these convolutions.");
      shapes.push_back({image[2], channels, image[0], image[1], pool});
      image = {image[0] / pool, image[1] / pool, channels};
    }
    check_size(shapes);
    features = c10::multiply_integers(image);
  }
  for (const int64_t width : options.hidden())
    shapes.push_back({std::exchange(features, width), width});
  shapes.push_back({features, options.out_features()});
  check_size(shapes);
  return shapes;
}

std::shared_ptr<SignLayer> make_layer(const LayerShape& shape) {
  if (shape.height == 0) return Perceptron(shape.inputs, shape.units).ptr();
  return ConvPerceptron(ConvPerceptronOptions(shape.inputs, shape.units)
                            .pool(shape.pool)
                            .image({shape.height, shape.width}))
      .ptr();
}

std::shared_ptr<torch::nn::Module> module_of(const std::shared_ptr<SignLayer>& layer) {
  auto module = std::dynamic_pointer_cast<torch::nn::Module>(layer);
  TORCH_CHECK_TYPE(module != nullptr, "A network's layer must be a torch::nn::Module too.");
  return module;
}

SignLayers copies_of(SignLayers layers) {
  for (auto& layer : layers)
    layer = std::dynamic_pointer_cast<SignLayer>(module_of(layer)->clone());
  return layers;
}

at::Tensor to_next_order(const SignLayers& layers, size_t l, const at::Tensor& scores) {
  if (!is_flattened(layers, l)) return scores;
  return scores.unflatten(1, {-1, layers[l]->bias.numel()}).transpose(1, 2).flatten(1);
}

at::Tensor to_own_order(const SignLayers& layers, size_t l, const at::Tensor& values) {
  if (!is_flattened(layers, l)) return values;
  return values.unflatten(1, {layers[l]->bias.numel(), -1}).transpose(1, 2).flatten(1);
}

at::Tensor activate(Activation activation, const at::Tensor& scores) {
  if (activation == Activation::kSign) return perceptron::sign(scores);
  // Unlike at::relu, at::threshold runs on the meta device.
  return activation == Activation::kTanh ? scores.tanh() : at::threshold(scores, 0, 0);
}

at::Tensor through_layers(const SignLayers& layers, const at::Tensor& rows, Activation activation) {
  at::Tensor scores = layers[0]->row_scores(rows);
  for (size_t l = 1; l < layers.size(); ++l)
    scores = layers[l]->row_scores(activate(activation, to_next_order(layers, l - 1, scores)));
  return scores;
}

}  // namespace perceptron::detail
