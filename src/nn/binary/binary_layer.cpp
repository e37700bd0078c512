#include "nn/binary/binary_layer.h"

#include <ATen/ATen.h>
#include <ATen/CPUGeneratorImpl.h>

#include "core/products.h"
#include "nn/layers/dense.h"
#include "perceptron/sign.h"

namespace perceptron::detail {
namespace {

/// The output's weights are about this over √inputs. The model file's format fixes it.
constexpr double kOutputScale = 0.5;
/// The same for a hidden layer, where it only says how much a step of the bias counts.
constexpr double kHiddenScale = 2;
/// The real-valued weights that are made from bits get sizes spread evenly up to this. With equal
/// sizes, a short run would flip none of them.
constexpr double kUnpackedSize = 0.2;
constexpr int64_t kWord = simd::kWordBits;

at::Tensor bit_places(const at::Tensor& like) {
  return at::arange(kWord, like.options().dtype(at::kInt));
}

}  // namespace

double BinaryLayer::scale_of(const simd::BitLayer& packing, bool last) {
  // A power of two, so that sums of weights are exact.
  return std::exp2(std::round(
      std::log2((last ? kOutputScale : kHiddenScale) / std::sqrt(packing.groups * packing.bits))));
}

BinaryLayer::BinaryLayer(const LayerShape& shape, const simd::BitLayer& packing, bool first,
                         bool last, const at::TensorOptions& like)
    : packing_(packing), scale_(scale_of(packing, last)), first_(first), plain_(make_layer(shape)) {
  weight = register_parameter("weight", at::zeros(plain_->weight.sizes(), like), false);
  bias = register_parameter("bias", at::zeros({shape.units}, like), false);
}

at::Tensor BinaryLayer::binarized(const at::Tensor& real) const {
  return perceptron::sign(real).mul_(scale_);
}

// A convolution's groups are the pixels of its patch. A dense layer after it has a group for each
// position, and its own inputs are in the order of nn::Flatten.
at::Tensor BinaryLayer::by_group() const {
  return first_ && is_dense()
             ? weight.unflatten(1, {packing_.groups, packing_.bits})
             : weight.view({packing_.units, packing_.bits, packing_.groups}).transpose(1, 2);
}

at::Tensor BinaryLayer::offset() const {
  return first_ ? binarized(weight).flatten(1).sum(1) : at::zeros_like(bias);
}

// The dot product of n signs is n − 2 · differences. So a score of scale · dot + bias is not
// negative up to (n + bias / scale) / 2 differences.
std::pair<at::Tensor, at::Tensor> BinaryLayer::packed() const {
  const int64_t spare_units = packing_.blocks() * kWord - packing_.units;
  const at::Tensor set = at::constant_pad_nd(
      by_group().ge(0).to(at::kInt),
      {0, simd::words_for(packing_.bits) * kWord - packing_.bits, 0, 0, 0, spare_units});
  const at::Tensor words = set.reshape({packing_.blocks(), kWord, packing_.words(), kWord})
                               .bitwise_left_shift(bit_places(set))
                               .sum(3, false, at::kInt);
  const int64_t inputs = packing_.groups * packing_.bits;
  const at::Tensor most = (((bias.to(at::kDouble) + offset()) / scale_ + inputs) / 2)
                              .floor()
                              .clamp(-1, inputs)
                              .to(at::kInt);
  return {words.transpose(1, 2).reshape({-1, kWord}),
          at::constant_pad_nd(most, {0, spare_units}, -1)};
}

void BinaryLayer::unpack(const at::Tensor& bits, const at::Tensor& thresholds) {
  const at::Tensor words =
      bits.view({packing_.blocks(), packing_.words(), kWord}).transpose(1, 2).unsqueeze(3);
  const at::Tensor set = words.bitwise_right_shift(bit_places(bits))
                             .bitwise_and(1)
                             .reshape({packing_.blocks() * kWord, packing_.groups, -1});
  by_group()
      .copy_((2 * set - 1).slice(0, 0, packing_.units).slice(2, 0, packing_.bits))
      .mul_(kUnpackedSize);
  weight.mul_(
      1 -
      at::rand(weight.sizes(), at::detail::createCPUGenerator(0), at::kFloat).to(weight.options()));
  bias.copy_(thresholds.slice(0, 0, packing_.units))
      .mul_(2)
      .add_(1 - packing_.groups * packing_.bits)
      .mul_(scale_)
      .sub_(offset());
}

// Off the image a bit is −1, but a convolution pads with zeros. So it is given x + 1, and its bias
// takes the extra Σ w away.
at::Tensor BinaryLayer::prepare_plain(const at::Tensor& rows) const {
  plain_->weight = binarized(weight);
  const bool raises = !first_ && !is_dense();
  plain_->bias = raises ? bias - plain_->weight.sum({1, 2, 3}) : bias;
  return raises ? rows + 1 : rows;
}

at::Tensor BinaryLayer::row_scores(const at::Tensor& rows) const {
  return plain_->row_scores(prepare_plain(rows));
}

SignLayer::Trace BinaryLayer::trace(const at::Tensor& rows) const {
  if (!is_dense()) return plain_->trace(prepare_plain(rows));
  return dense_trace(*this, rows, [this](const at::Tensor& real) { return binarized(real); });
}

at::Tensor BinaryLayer::weight_step(const Trace& trace, const at::Tensor& error) const {
  at::Tensor step = plain_->weight_step(trace, error);
  if (first_ || is_dense()) return step;
  return step.sub_(error.reshape({-1, packing_.units}).sum(0).view({-1, 1, 1, 1}));
}

at::Tensor BinaryLayer::input_error(const Trace& trace, const at::Tensor& error,
                                    const at::Tensor& through) const {
  return plain_->input_error(trace, error, through.is_same(weight) ? binarized(weight) : through);
}

}  // namespace perceptron::detail
