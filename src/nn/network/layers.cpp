#include "nn/network/layers.h"

#include <ATen/ATen.h>
#include <ATen/CPUGeneratorImpl.h>

#include "core/batch.h"
#include "core/checks.h"
#include "core/matrix.h"
#include "perceptron/conv_perceptron.h"

namespace perceptron::detail {

SignLayers make_layers(const NetworkShape& shape, std::string_view who) {
  SignLayers layers;
  int64_t features = shape.in_features;
  if (!shape.convolutions.empty()) {
    std::vector<int64_t> image = shape.image;
    if (image.size() == 2) image.push_back(1);
    TORCH_CHECK_VALUE(
        image.size() == 3 && c10::multiply_integers(image) == features, who,
        ": a convolution needs the `image` that each row's ", features,
        " features make, as height x width",
        image.empty() ? "." : c10::str(", but got ", c10::Join("x", shape.image), "."));
    for (const int64_t channels : shape.convolutions) {
      TORCH_CHECK_VALUE(image[0] >= 2 && image[1] >= 2, who,
                        ": each convolution halves the image, and ", c10::Join("x", shape.image),
                        " allows only ", layers.size(), ".");
      check_weight_count(9 * image[2], channels);
      layers.push_back(
          ConvPerceptron(ConvPerceptronOptions(image[2], channels).image({image[0], image[1]}))
              .ptr());
      image = {image[0] / 2, image[1] / 2, channels};
    }
    features = c10::multiply_integers(image);
  }
  std::vector<int64_t> widths = shape.hidden;
  widths.push_back(shape.out_features);
  for (const int64_t width : widths) {
    check_weight_count(features, width);
    layers.push_back(Perceptron(std::exchange(features, width), width).ptr());
  }
  return layers;
}

std::shared_ptr<torch::nn::Module> module_of(const std::shared_ptr<SignLayer>& layer) {
  auto module = std::dynamic_pointer_cast<torch::nn::Module>(layer);
  TORCH_CHECK_TYPE(module != nullptr, "A network's layer must be a torch::nn::Module too.");
  return module;
}

void register_layers(torch::nn::Module& network, const SignLayers& layers) {
  for (size_t l = 0; l < layers.size(); ++l)
    network.register_module(c10::str("layer", l), module_of(layers[l]));
}

std::optional<at::Generator> generator_for(std::optional<uint64_t> seed) {
  if (!seed) return {};
  return at::detail::createCPUGenerator(*seed);
}

void draw_weights(const SignLayer& layer, double deviation,
                  const std::optional<at::Generator>& generator) {
  layer.weight.copy_(at::randn(layer.weight.sizes(), generator).mul_(deviation));
  layer.bias.zero_();
}

at::Tensor input_like(const SignLayers& layers, int64_t in_features) {
  return layers[0]->weight.new_empty({0, in_features});
}

at::Tensor through_layers(const SignLayers& layers, const at::Tensor& rows, Activation activation) {
  at::Tensor scores = layers[0]->row_scores(rows);
  for (size_t l = 1; l < layers.size(); ++l) scores = layers[l]->row_scores(activation(scores));
  return scores;
}

at::Tensor network_scores(const SignLayers& layers, const at::Tensor& x, int64_t in_features,
                          Activation activation, std::string_view who) {
  const at::Tensor rows = as_rows(x, input_like(layers, in_features), who);
  const auto of_block = [&](const at::Tensor& block) {
    return through_layers(layers, block, activation);
  };
  return with_batch_shape(in_blocks(rows, tile_rows(rows), of_block), x);
}

}  // namespace perceptron::detail
