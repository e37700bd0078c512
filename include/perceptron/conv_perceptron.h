#pragma once

#include <torch/expanding_array.h>
#include <torch/nn/pimpl.h>

#include "perceptron/layer.h"
#include "perceptron/sign_layer.h"

namespace perceptron {

struct ConvPerceptronOptions {
  ConvPerceptronOptions(int64_t in_channels, int64_t out_channels)
      : in_channels_(in_channels), out_channels_(out_channels) {}

  TORCH_ARG(int64_t, in_channels);
  TORCH_ARG(int64_t, out_channels);
  /// Odd. The image is padded with zeros, so that the convolution keeps its size.
  TORCH_ARG(int64_t, kernel_size) = 3;
  /// The side of the max pooling window; 1 for none. Rows and columns that are left over are
  /// dropped.
  TORCH_ARG(int64_t, pool) = 2;
  TORCH_ARG(double, lr) = 0.5;
  /// Height and width. Only a network needs them, since it passes images as flat rows, with the
  /// channel varying fastest.
  TORCH_ARG(torch::ExpandingArray<2>, image) = 0;
};

/// sign(max_pool(conv(x, W) + b)): perceptrons that share their weights over an image. They start
/// at zero, and a network gives them a random start.
class ConvPerceptronImpl : public Layer<ConvPerceptronImpl>, public SignLayer {
 public:
  ConvPerceptronImpl(int64_t in_channels, int64_t out_channels)
      : ConvPerceptronImpl(ConvPerceptronOptions(in_channels, out_channels)) {}
  explicit ConvPerceptronImpl(const ConvPerceptronOptions& options_);

  void reset() override;
  void reset_parameters();
  void pretty_print(std::ostream& stream) const override;

  /// [N, in_channels, H, W] to [N, out_channels, H / pool, W / pool].
  at::Tensor decision_function(const at::Tensor& x) const;
  at::Tensor forward(const at::Tensor& x);

  /// W += lr·mean(Σ e·patch), b += lr·mean(Σ e), for an error shaped like the scores. The sum is
  /// over the positions, each with the patch that won its pooling, and the mean over the images.
  void apply_error(const at::Tensor& x, const at::Tensor& error);

  at::Tensor row_scores(const at::Tensor& rows) const override;
  Trace trace(const at::Tensor& rows) const override;
  at::Tensor weight_step(const Trace& trace, const at::Tensor& error) const override;
  at::Tensor input_error(const Trace& trace, const at::Tensor& error,
                         const at::Tensor& through) const override;

  ConvPerceptronOptions options;
};

TORCH_MODULE(ConvPerceptron);

}  // namespace perceptron
