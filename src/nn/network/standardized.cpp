// On the CPU, compiled loops do in fewer passes what LibTorch's batch normalization does elsewhere.

#include "nn/network/standardized.h"

#include <ATen/ATen.h>

#include "nn/network/layers.h"
#include "perceptron/sign.h"
#include "simd/batch_norm.h"

namespace perceptron::detail {
namespace {

template <class T>
simd::BatchNorm<T> loops_view(const at::Tensor& scores, const Standardized& of, double gain) {
  return {
      scores.numel() / of.mean.numel(), of.mean.numel(),       static_cast<T>(gain),
      scores.const_data_ptr<T>(),       of.mean.data_ptr<T>(), of.inverse_deviation.data_ptr<T>()};
}

}  // namespace

Standardized::Standardized(const at::Tensor& scores, const at::Tensor& shift, double gain,
                           double floor)
    : scores_(scores.contiguous()), gain_(gain) {
  if (!suits_loops(scores)) {
    std::tie(z, mean, inverse_deviation) = at::native_batch_norm(
        scores_.view({-1, shift.numel()}), {}, shift, {}, {}, /*training=*/true, 0, floor);
    z = z.mul_(gain).view_as(scores);
    signs = perceptron::sign(z);
    return;
  }
  z = at::empty_like(scores_);
  signs = at::empty_like(scores_);
  mean = at::empty_like(shift);
  inverse_deviation = at::empty_like(shift);
  AT_DISPATCH_FLOATING_TYPES(scores.scalar_type(), "standardize", [&] {
    simd::standardize(loops_view<scalar_t>(scores_, *this, gain), floor,
                      shift.const_data_ptr<scalar_t>(), z.data_ptr<scalar_t>(),
                      signs.data_ptr<scalar_t>());
  });
}

std::pair<at::Tensor, at::Tensor> Standardized::send_back(const at::Tensor& error) const {
  if (!suits_loops(scores_)) {
    const auto [of_scores, of_scale, of_shift] = at::native_batch_norm_backward(
        error.reshape({-1, mean.numel()}), scores_.view({-1, mean.numel()}),
        at::full_like(mean, gain_), {}, {}, mean, inverse_deviation, /*train=*/true, 0,
        {true, false, true});
    return {of_scores.view_as(error), of_shift};
  }
  std::pair result{at::empty_like(scores_), at::empty_like(mean)};
  AT_DISPATCH_FLOATING_TYPES(scores_.scalar_type(), "unstandardize", [&] {
    simd::unstandardize(loops_view<scalar_t>(scores_, *this, gain_),
                        error.contiguous().const_data_ptr<scalar_t>(),
                        result.first.data_ptr<scalar_t>(), result.second.data_ptr<scalar_t>());
  });
  return result;
}

}  // namespace perceptron::detail
