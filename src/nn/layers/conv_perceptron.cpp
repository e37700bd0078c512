#include "perceptron/conv_perceptron.h"

#include <ATen/ATen.h>

#include "core/batch.h"
#include "core/checks.h"
#include "core/matrix.h"
#include "core/modes.h"
#include "core/rows_view.h"
#include "perceptron/sign.h"
#include "simd/convolution.h"

namespace perceptron {
namespace {

using ConvOptions = ConvPerceptronOptions;
using detail::as_flat_rows;

/// Rows as [N, channels, height / shrink, width / shrink], without a copy.
at::Tensor as_images(const at::Tensor& rows, const ConvOptions& options, int64_t channels,
                     int64_t shrink = 1) {
  const int64_t height = (*options.image())[0] / shrink;
  const int64_t width = (*options.image())[1] / shrink;
  TORCH_CHECK_VALUE(rows.size(1) == height * width * channels, "ConvPerceptron: rows of ",
                    rows.size(1), " features are not images of ", height, "x", width, "x", channels,
                    ". Set the option `image`.");
  return rows.to_dense().reshape({rows.size(0), height, width, channels}).permute({0, 3, 1, 2});
}

at::Tensor convolve(const ConvPerceptronImpl& layer, const at::Tensor& images) {
  const int64_t pad = layer.options.kernel_size() / 2;
  if (!detail::wants_full_precision(images))
    return at::conv2d(images, layer.weight, layer.bias, 1, pad);
  const at::Context& settings = at::globalContext();
  return at::_convolution(images, layer.weight, layer.bias, {1, 1}, {pad, pad}, {1, 1},
                          /*transposed=*/false, {0, 0}, /*groups=*/1, settings.benchmarkCuDNN(),
                          settings.deterministicCuDNN() || settings.deterministicAlgorithms(),
                          settings.userEnabledCuDNN(), /*allow_tf32=*/false);
}

/// The compiled loops are for the usual layer. They give what the tensor code beside them does.
bool is_compiled(const ConvPerceptronImpl& layer) {
  return layer.options.kernel_size() == 3 && layer.options.pool() == 2 &&
         detail::suits_loops(layer.weight);
}

simd::Convolution sizes_of(const ConvOptions& options, const at::Tensor& rows) {
  return {rows.size(0), (*options.image())[0], (*options.image())[1], options.in_channels(),
          options.out_channels()};
}

/// The gradients of Σ error · score, for the input or else for the weights.
at::Tensor plain_backward(const ConvOptions& options, const SignLayer::Trace& trace,
                          const at::Tensor& error, const at::Tensor& weight, bool for_input) {
  const at::Tensor images = as_images(trace.input, options, options.in_channels());
  if (error.size(0) == 0) return for_input ? at::zeros_like(trace.input) : at::zeros_like(weight);
  at::Tensor unpooled = as_images(error, options, options.out_channels(), options.pool());
  if (options.pool() > 1) {
    const at::Tensor pooled = std::exchange(
        unpooled,
        error.new_zeros({error.size(0), options.out_channels(), images.size(2), images.size(3)}));
    unpooled.flatten(2).scatter_(2, trace.saved.flatten(2), pooled.flatten(2));
  }
  const int64_t pad = options.kernel_size() / 2;
  const auto [of_input, of_weight, of_bias] =
      at::convolution_backward(unpooled, images, weight, {}, {1, 1}, {pad, pad}, {1, 1}, false,
                               {0, 0}, 1, {for_input, !for_input, false});
  return for_input ? as_flat_rows(of_input) : of_weight;
}

}  // namespace

at::Tensor ConvPerceptronImpl::decision_function(const at::Tensor& x) const {
  TORCH_CHECK_VALUE(x.dim() == 4 && x.size(1) == options.in_channels(),
                    "ConvPerceptron: the input must have shape [N, ", options.in_channels(),
                    ", height, width], but got ", x.sizes(), ".");
  const at::Tensor scores = convolve(*this, detail::as_dtype_of(x, weight, "ConvPerceptron"));
  return options.pool() == 1 ? scores : at::max_pool2d(scores, options.pool());
}

// NOLINTNEXTLINE(readability-make-member-function-const): Sequential needs a non-const forward.
at::Tensor ConvPerceptronImpl::forward(const at::Tensor& x) {
  return perceptron::sign(decision_function(x));
}

void ConvPerceptronImpl::apply_error(const at::Tensor& x, const at::Tensor& error) {
  constexpr std::string_view kWho = "ConvPerceptron::apply_error";
  const detail::TrainingMode mode(weight);
  TORCH_CHECK_VALUE(x.dim() == 4 && x.size(0) > 0, kWho,
                    ": the input must be [N, channels, height, width] with N > 0, but got ",
                    x.sizes(), ".");
  const std::vector shape{x.size(0), options.out_channels(), x.size(2) / options.pool(),
                          x.size(3) / options.pool()};
  TORCH_CHECK_VALUE(error.sizes() == shape, kWho, ": the error must have shape ",
                    at::IntArrayRef(shape), ", but got ", error.sizes(), ".");
  const at::Tensor rows = as_flat_rows(detail::as_dtype_of(x, weight, kWho));
  const at::Tensor e = error.to(weight.options());
  detail::check_finite(rows, rows, kWho);
  detail::check_finite(e, as_flat_rows(e), c10::str(kWho, "'s error"));

  ConvPerceptronImpl sized = *this;  // It shares the weights.
  sized.options.image({x.size(2), x.size(3)});
  const double step = options.lr() / static_cast<double>(x.size(0));
  weight.add_(sized.weight_step(sized.trace(rows), as_flat_rows(e)), step);
  bias.add_(e.sum({0, 2, 3}), step);
}

at::Tensor ConvPerceptronImpl::row_scores(const at::Tensor& rows) const {
  return as_flat_rows(decision_function(as_images(rows, options, options.in_channels())));
}

SignLayer::Trace ConvPerceptronImpl::trace(const at::Tensor& rows) const {
  if (options.pool() == 1) return SignLayer::trace(rows);
  const at::Tensor images = as_images(rows, options, options.in_channels());
  if (!is_compiled(*this)) {
    const auto [scores, winners] =
        at::max_pool2d_with_indices(convolve(*this, images), options.pool());
    return {rows, as_flat_rows(scores), winners};
  }
  const simd::Convolution sizes = sizes_of(options, rows);
  Trace trace{as_flat_rows(images).contiguous(), weight.new_empty({sizes.images, sizes.scores()}),
              at::empty({sizes.images, sizes.scores()}, at::kByte)};
  AT_DISPATCH_FLOATING_TYPES(weight.scalar_type(), "trace", [&] {
    simd::convolve_and_pool(sizes, trace.input.const_data_ptr<scalar_t>(),
                            weight.contiguous().const_data_ptr<scalar_t>(),
                            bias.contiguous().const_data_ptr<scalar_t>(),
                            trace.scores.data_ptr<scalar_t>(), trace.saved.data_ptr<uint8_t>());
  });
  return trace;
}

at::Tensor ConvPerceptronImpl::weight_step(const Trace& trace, const at::Tensor& error) const {
  TORCH_CHECK_VALUE(error.sizes() == trace.scores.sizes(),
                    "ConvPerceptron: the error must be shaped like the scores.");
  if (!is_compiled(*this))
    return plain_backward(options, trace, error, weight, /*for_input=*/false);
  at::Tensor step = weight.new_empty(weight.sizes());
  AT_DISPATCH_FLOATING_TYPES(weight.scalar_type(), "weight_step", [&] {
    simd::sum_patches(sizes_of(options, error), trace.input.const_data_ptr<scalar_t>(),
                      error.contiguous().const_data_ptr<scalar_t>(),
                      trace.saved.const_data_ptr<uint8_t>(), step.data_ptr<scalar_t>());
  });
  return step;
}

at::Tensor ConvPerceptronImpl::input_error(const Trace& trace, const at::Tensor& error,
                                           const at::Tensor& through) const {
  TORCH_CHECK_VALUE(error.sizes() == trace.scores.sizes() && through.sizes() == weight.sizes(),
                    "ConvPerceptron: needs an error of shape ", trace.scores.sizes(),
                    " and weights of shape ", weight.sizes(), ".");
  if (!is_compiled(*this))
    return plain_backward(options, trace, error, through, /*for_input=*/true);
  at::Tensor below = at::empty_like(trace.input);
  AT_DISPATCH_FLOATING_TYPES(weight.scalar_type(), "input_error", [&] {
    simd::spread_errors(sizes_of(options, error), through.contiguous().const_data_ptr<scalar_t>(),
                        error.contiguous().const_data_ptr<scalar_t>(),
                        trace.saved.const_data_ptr<uint8_t>(), below.data_ptr<scalar_t>());
  });
  return below;
}

ConvPerceptronImpl::ConvPerceptronImpl(const ConvPerceptronOptions& options_) : options(options_) {
  ConvPerceptronImpl::reset();
}

void ConvPerceptronImpl::reset() {
  const int64_t size = options.kernel_size();
  TORCH_CHECK_VALUE(
      options.in_channels() > 0 && options.out_channels() > 0 && options.pool() > 0 &&
          size % 2 == 1,
      "ConvPerceptron: the channels and pool must be positive, and kernel_size positive and odd.");
  detail::check_positive(options.lr(), "lr", "ConvPerceptron");
  weight = register_parameter(
      "weight", at::zeros({options.out_channels(), options.in_channels(), size, size}), false);
  bias = register_parameter("bias", at::zeros({options.out_channels()}), false);
}

void ConvPerceptronImpl::reset_parameters() {
  const detail::TrainingMode mode(weight);
  weight.zero_();
  bias.zero_();
}

void ConvPerceptronImpl::pretty_print(std::ostream& stream) const {
  stream << "perceptron::ConvPerceptron(" << options.in_channels() << ", " << options.out_channels()
         << ", kernel_size=" << options.kernel_size() << ", pool=" << options.pool() << ")";
}

}  // namespace perceptron
