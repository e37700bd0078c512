#include "nn/optimizer.h"

#include <ATen/ATen.h>

#include "core/rows_view.h"

namespace perceptron::detail {
namespace {

/// In the order of Optimizer. A higher rate learns faster, and a lower one keeps a deep network
/// stable.
constexpr std::array kUsualRates{0.004, 0.04, 0.002};

/// By default, a step at the usual rate shrinks the weights by this over √steps: the normalized
/// weight decay of Loshchilov and Hutter (2019). More fits less noise, and less fits finer detail.
constexpr double kUsualShrinkage = 0.064;
/// A shorter run counts as this long, so that a few steps cannot erase what was learned before.
constexpr int64_t kFewestSteps = 400;
/// With more decay than this allows, a rare class would be forgotten between two of its rows.
constexpr double kMostUnevenness = 10;

/// PyTorch's usual values.
constexpr double kMomentum = 0.9;
constexpr double kEpsilon = 1e-8;
/// RMSprop's usual value. It suits Adam here too, since the errors shrink as rows become right.
constexpr double kSquareDecay = 0.99;

}  // namespace

double rate_of(const MultilayerPerceptronOptions& options) {
  return options.lr().value_or(kUsualRates.at(std::to_underlying(options.optimizer())));
}

double weight_decay_of(const MultilayerPerceptronOptions& options, int64_t steps,
                       double unevenness) {
  const double shrinkage = kUsualShrinkage / std::sqrt(std::max(steps, kFewestSteps)) *
                           std::min(unevenness, kMostUnevenness);
  return options.weight_decay().value_or(shrinkage /
                                         kUsualRates.at(std::to_underlying(options.optimizer())));
}

void OptimizerStep::apply(const at::Tensor& tensor, const Network::Moments& moments,
                          const at::Tensor& direction, const at::Tensor& columns) const {
  if (moments.first.numel() == 0) {
    for (const at::Tensor& moment : {moments.first, moments.second})
      moment.set_data(at::zeros_like(tensor));
  }
  const std::array whole{tensor, moments.first, moments.second};
  std::array parts = whole;
  for (at::Tensor& part : parts)
    part = columns.defined() ? part.t().index_select(0, columns) : part.contiguous();
  const auto& [values, first, second] = parts;
  const at::Tensor sum = (columns.defined() ? direction.t() : direction).contiguous();

  const auto count = static_cast<double>(rows);
  if (optimizer == Optimizer::kSgd) {
    first.mul_(kMomentum).add_(sum, 1 / count);
    values.mul_(1 - rate * weight_decay).add_(first, rate * scale * scale);
  } else if (optimizer == Optimizer::kRmsprop) {
    second.mul_(kSquareDecay).addcmul_(sum, sum, (1 - kSquareDecay) / (count * count));
    values.mul_(1 - rate * weight_decay)
        .addcdiv_(sum, second.sqrt().add_(kEpsilon / scale), rate * scale / count);
  } else {
    // The operator behind torch.optim.AdamW(fused=True), which takes one pass over the memory.
    at::_fused_adamw_(values, sum, first, second, {}, age, rate * scale, kMomentum, kSquareDecay,
                      weight_decay / scale, kEpsilon / scale, /*amsgrad=*/false, /*maximize=*/true,
                      /*grad_scale=*/at::full_like(age, count));
    if (!tensor.is_inference()) mark_changed(tensor);
  }

  for (size_t i = 0; i < whole.size(); ++i) {
    if (columns.defined()) {
      whole[i].t().index_copy_(0, columns, parts[i]);
    } else if (!parts[i].is_same(whole[i])) {
      whole[i].copy_(parts[i]);
    }
  }
}

}  // namespace perceptron::detail
