#include "nn/layers/images.h"

#include <ATen/ATen.h>
#include <ATen/CPUGeneratorImpl.h>

#include "core/matrix.h"
#include "perceptron/conv_perceptron.h"

namespace perceptron::detail {

std::vector<int64_t> image_shape(const MultilayerPerceptronOptions& options) {
  std::vector<int64_t> image = options.image();
  if (image.empty() && !options.layers().empty()) {
    if (const auto* const first = dynamic_cast<ConvPerceptronImpl*>(options.layers()[0].get())) {
      const auto [height, width] = *first->options.image();
      return {height, width, first->options.in_channels()};
    }
  }
  if (image.size() == 2) image.push_back(1);
  TORCH_CHECK_VALUE(
      image.empty() ||
          (image.size() == 3 && c10::multiply_integers(image) == options.in_features()),
      "The `image` is ", c10::Join("x", options.image()), ", but a row has ", options.in_features(),
      " features. Give it as height x width, or as height x width x channels.");
  return image;
}

at::Tensor images_as_rows(const at::Tensor& x, const MultilayerPerceptronOptions& options) {
  if (!x.defined() || x.dim() != 4) return x;
  const std::vector<int64_t> image = image_shape(options);
  if (image.empty()) return x;
  const bool fits = x.size(1) == image[2] && x.size(2) == image[0] && x.size(3) == image[1];
  TORCH_CHECK_VALUE(fits || x.size(3) == options.in_features(), "The network takes images of [N, ",
                    image[2], ", ", image[0], ", ", image[1], "], but got ", x.sizes(), ".");
  return fits ? as_flat_rows(x) : x;
}

void check_image_options(const MultilayerPerceptronOptions& options) {
  const std::vector<int64_t> image = image_shape(options);
  if (options.shift() == 0) return;
  TORCH_CHECK_VALUE(!image.empty(), "`shift` moves images, so it needs the `image` of a row.");
  TORCH_CHECK_VALUE(options.shift() > 0 && options.shift() < std::min(image[0], image[1]),
                    "`shift` must be from 0 to ", std::min(image[0], image[1]) - 1,
                    " for these images, but is ", options.shift(), ".");
}

at::Tensor shifted(const at::Tensor& rows, const MultilayerPerceptronOptions& options,
                   uint64_t seed) {
  const std::vector<int64_t> image = image_shape(options);
  const int64_t most = options.shift();
  const at::Tensor padded =
      at::constant_pad_nd(rows.to_dense().unflatten(1, image), {0, 0, most, most, most, most});
  const at::Tensor offsets =
      at::randint(2 * most + 1, {2, rows.size(0)}, at::detail::createCPUGenerator(seed), at::kLong)
          .to(rows.device());
  // [N, offsets down, offsets across, height, width, channels], without a copy
  const at::Tensor windows = padded.unfold(1, image[0], 1).unfold(2, image[1], 1).movedim(3, 5);
  return windows.index({at::arange(rows.size(0), offsets.options()), offsets[0], offsets[1]})
      .flatten(1);
}

}  // namespace perceptron::detail
