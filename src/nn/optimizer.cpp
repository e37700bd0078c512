#include "nn/optimizer.h"

#include <ATen/ATen.h>

#include "core/rows_view.h"
#include "simd/descent.h"

namespace perceptron::detail {
namespace {

/// In the order of Optimizer. A higher rate learns faster, and a lower one keeps a deep network
/// stable.
constexpr std::array kUsualRates{0.004, 0.04, 0.002};

/// By default, a step at the usual rate shrinks the weights by this over the number of steps, so
/// every run forgets its start equally. More fits less noise, and less fits finer detail.
constexpr double kUsualShrinkage = 3;
/// A shorter run counts as this long, so that a few steps cannot erase what was learned before.
constexpr int64_t kFewestSteps = 400;
/// With more decay than this allows, a rare class would be forgotten between two of its rows.
constexpr double kMostUnevenness = 10;

/// PyTorch's usual values.
constexpr double kMomentum = 0.9;
constexpr double kEpsilon = 1e-8;
/// RMSprop's usual value. It suits Adam here too, since the errors shrink as rows become right.
constexpr double kSquareDecay = 0.99;

/// As in torch.optim, on the mean direction and for the tensor divided by the step's scale.
simd::Descent descent_of(const OptimizerStep& step) {
  const double factor = step.scale / static_cast<double>(step.rows);
  simd::Descent descent{.first_kept = kMomentum,
                        .first_new = factor,
                        .weight_kept = 1 - step.rate * step.weight_decay,
                        .rate = step.rate * step.scale};
  if (step.optimizer == Optimizer::kSgd) return descent;
  descent.second_kept = kSquareDecay;
  descent.second_new = (1 - kSquareDecay) * factor * factor;
  descent.epsilon = kEpsilon;
  if (step.optimizer == Optimizer::kRmsprop) {
    descent.first_kept = 0;
    return descent;
  }
  // Adam's moments start at zero, and it corrects for that.
  const double second_root = std::sqrt(1 - std::pow(kSquareDecay, step.age));
  descent.first_new *= 1 - kMomentum;
  descent.rate *= second_root / (1 - std::pow(kMomentum, step.age));
  descent.epsilon *= second_root;
  return descent;
}

}  // namespace

double rate_of(const MultilayerPerceptronOptions& options) {
  return options.lr().value_or(kUsualRates.at(std::to_underlying(options.optimizer())));
}

double weight_decay_of(const MultilayerPerceptronOptions& options, int64_t steps,
                       double unevenness) {
  const double shrinkage = kUsualShrinkage / static_cast<double>(std::max(steps, kFewestSteps)) *
                           std::min(unevenness, kMostUnevenness);
  return options.weight_decay().value_or(shrinkage /
                                         kUsualRates.at(std::to_underlying(options.optimizer())));
}

void OptimizerStep::apply(const at::Tensor& tensor, const Network::Moments& moments,
                          const at::Tensor& direction, const at::Tensor& columns) const {
  TORCH_CHECK_VALUE(columns.defined() || direction.sizes() == tensor.sizes(),
                    "A layer's step must have shape ", tensor.sizes(), ", but has ",
                    direction.sizes(), ".");
  for (const at::Tensor& moment : {moments.first, moments.second}) {
    if (moment.sizes() != tensor.sizes()) moment.set_data(at::zeros_like(tensor));
    if (moment.strides() != tensor.strides()) moment.set_data(at::empty_like(tensor).copy_(moment));
  }
  const simd::Descent step = descent_of(*this);
  // With `columns`, each of these has a row for each column of the weights.
  const auto laid_out = [&](const at::Tensor& x) { return columns.defined() ? x.t() : x; };
  const std::array whole{laid_out(tensor), laid_out(moments.first), laid_out(moments.second)};
  const at::Tensor sum = laid_out(direction).contiguous();

  if (suits_loops(tensor) &&
      std::ranges::all_of(whole, [](const at::Tensor& x) { return x.is_contiguous(); })) {
    const int64_t runs = tensor.dim() > 1 ? sum.size(0) : 1;
    if (!tensor.is_inference()) mark_changed(tensor);
    AT_DISPATCH_FLOATING_TYPES(tensor.scalar_type(), "descend", [&] {
      simd::descend(step, sum.const_data_ptr<scalar_t>(),
                    columns.defined() ? columns.const_data_ptr<int64_t>() : nullptr, runs,
                    sum.numel() / std::max<int64_t>(1, runs), whole[0].data_ptr<scalar_t>(),
                    whole[1].data_ptr<scalar_t>(), whole[2].data_ptr<scalar_t>());
    });
    return;
  }
  std::array parts = whole;
  for (at::Tensor& part : parts) part = columns.defined() ? part.index_select(0, columns) : part;
  const auto& [values, first, second] = parts;
  first.mul_(step.first_kept).add_(sum, step.first_new);
  second.mul_(step.second_kept).addcmul_(sum, sum, step.second_new);
  values.mul_(step.weight_kept).addcdiv_(first, second.sqrt().add_(step.epsilon), step.rate);
  for (size_t i = 0; columns.defined() && i < whole.size(); ++i)
    whole[i].index_copy_(0, columns, parts[i]);
}

}  // namespace perceptron::detail
