#include "nn/binary/binary_layer.h"

#include <ATen/ATen.h>

#include "nn/binary/input_bits.h"
#include "nn/network/layers.h"
#include "nn/network/step.h"
#include "perceptron/conv_perceptron.h"

namespace perceptron::detail {
namespace {

/// Hidden weights stay within this bound, so that a sign can always be turned again. A step is
/// about 0.02. A lower bound flips more signs, which works against memorizing.
constexpr double kHiddenBound = 0.5;
/// The size of the hidden weights at a random start, and at a start from trained bits.
constexpr double kRandomHidden = 0.2;
constexpr double kTrainedHidden = 0.3;
/// The output's weights are about this over √inputs. Less asks more of the inputs to agree, which
/// takes more epochs.
constexpr double kOutputScale = 0.5;

constexpr int64_t kWord = simd::kWordBits;

at::Tensor bit_places(const at::Tensor& like) {
  return at::arange(kWord, like.options().dtype(at::kInt));
}

}  // namespace

double BinaryLayer::scale_of(const simd::BitLayer& shape, bool last) {
  // A power of two, so that sums of weights are exact.
  const double wanted = kOutputScale / std::sqrt(shape.groups * shape.bits);
  return last ? std::exp2(std::round(std::log2(wanted))) : 1;
}

BinaryLayer::BinaryLayer(const simd::BitLayer& shape, at::Tensor input_thresholds, bool last,
                         const at::TensorOptions& like)
    : shape_(shape),
      input_thresholds_(std::move(input_thresholds)),
      scale_(scale_of(shape, last)),
      last_(last) {
  if (shape.height > 0) {
    plain_ = ConvPerceptron(
                 ConvPerceptronOptions(shape.bits, shape.units).image({shape.height, shape.width}))
                 .ptr();
  } else {
    plain_ = Perceptron(shape.groups * shape.bits, shape.units).ptr();
  }
  module_of(plain_)->to(like.device(), like.dtype().toScalarType());
  weight = register_buffer("weight", plain_->weight);
  bias = register_buffer("bias", at::zeros_like(plain_->bias));
  hidden_ = register_buffer("hidden", at::zeros_like(weight));
}

void BinaryLayer::take_signs() {
  at::copysign_out(weight, at::scalar_tensor(scale_, weight.options()), hidden_);
}

void BinaryLayer::start(const std::optional<at::Generator>& generator) {
  hidden_.copy_(at::randn(hidden_.sizes(), generator) * kRandomHidden);
  take_signs();
}

at::Tensor BinaryLayer::by_group() const {
  return shape_.height > 0 ? weight.flatten(2).transpose(1, 2)
                           : weight.view({shape_.units, shape_.groups, shape_.bits});
}

// The dot product of n signs is n − 2 · differences. So a score of scale · dot + bias is not
// negative up to (n + bias / scale) / 2 differences.
std::pair<at::Tensor, at::Tensor> BinaryLayer::packed() const {
  const int64_t spare_units = shape_.blocks() * kWord - shape_.units;
  const at::Tensor set = at::constant_pad_nd(
      by_group().gt(0).to(at::kInt),
      {0, simd::words_for(shape_.bits) * kWord - shape_.bits, 0, 0, 0, spare_units});
  const at::Tensor words = set.reshape({shape_.blocks(), kWord, shape_.words(), kWord})
                               .bitwise_left_shift(bit_places(set))
                               .sum(3, false, at::kInt);
  const int64_t inputs = shape_.groups * shape_.bits;
  const at::Tensor most =
      ((bias.to(at::kDouble) / scale_ + inputs) / 2).floor().clamp(-1, inputs).to(at::kInt);
  return {words.transpose(1, 2).reshape({-1, kWord}),
          at::constant_pad_nd(most, {0, spare_units}, -1)};
}

void BinaryLayer::unpack(const at::Tensor& bits, const at::Tensor& thresholds) {
  const at::Tensor words =
      bits.view({shape_.blocks(), shape_.words(), kWord}).transpose(1, 2).unsqueeze(3);
  const at::Tensor set = words.bitwise_right_shift(bit_places(bits))
                             .bitwise_and(1)
                             .reshape({shape_.blocks() * kWord, shape_.groups, -1});
  by_group().copy_((2 * set - 1).slice(0, 0, shape_.units).slice(2, 0, shape_.bits)).mul_(scale_);
  hidden_.copy_(weight * (kTrainedHidden / scale_));
  bias.copy_(thresholds.slice(0, 0, shape_.units))
      .mul_(2)
      .add_(1 - shape_.groups * shape_.bits)
      .mul_(scale_);
}

// Off the image a bit is −1, but a convolution pads with zeros. So it is given x + 1, and its bias
// takes the extra Σ w away.
at::Tensor BinaryLayer::prepared(const at::Tensor& rows) const {
  const at::Tensor signs =
      input_thresholds_.defined() ? to_input_bits(rows, input_thresholds_) : rows;
  plain_->bias.copy_(shape_.height > 0 ? bias - weight.sum({1, 2, 3}) : bias);
  return shape_.height > 0 ? signs + 1 : signs;
}

at::Tensor BinaryLayer::row_scores(const at::Tensor& rows) const {
  return plain_->row_scores(prepared(rows));
}

SignLayer::Trace BinaryLayer::trace(const at::Tensor& rows) const {
  return plain_->trace(prepared(rows));
}

at::Tensor BinaryLayer::weight_step(const Trace& trace, const at::Tensor& error) const {
  return plain_->weight_step(trace, error);
}

at::Tensor BinaryLayer::input_error(const Trace& trace, const at::Tensor& error,
                                    const at::Tensor& through) const {
  return plain_->input_error(trace, error, through);
}

void BinaryLayer::move_weight(const Trace& trace, const at::Tensor& error, const at::Tensor& size) {
  // The network shortens the output's steps for its many inputs, which `scale` already allows for.
  add_normalized(hidden_, weight_step(trace, error),
                 last_ ? size / output_step_factor(shape_.groups * shape_.bits) : size);
  hidden_.clamp_(-kHiddenBound, kHiddenBound);
  take_signs();
}

}  // namespace perceptron::detail
