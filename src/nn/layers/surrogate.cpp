#include "nn/layers/surrogate.h"

#include <ATen/ATen.h>

#include "core/rows_view.h"
#include "simd/signs.h"

namespace perceptron::detail {

at::Tensor over_row_rms(const at::Tensor& scores, double times) {
  if (!suits_loops(scores)) {
    const at::Tensor rms = scores.square().mean(1, /*keepdim=*/true).sqrt_().mul_(times);
    return scores / rms.masked_fill_(rms == 0, 1);
  }
  at::Tensor result = scores.new_empty(scores.sizes());
  AT_DISPATCH_FLOATING_TYPES(scores.scalar_type(), "over_row_rms", [&] {
    simd::divide_by_rms(scores.contiguous().const_data_ptr<scalar_t>(), scores.size(0),
                        scores.size(1), times, result.data_ptr<scalar_t>());
  });
  return result;
}

at::Tensor times_triangle(const at::Tensor& error, const at::Tensor& scores) {
  if (!suits_loops(scores) || !error.options().type_equal(scores.options()) ||
      error.sizes() != scores.sizes()) {
    return error * (1 - scores.abs()).clamp_min_(0);
  }
  at::Tensor result = scores.new_empty(scores.sizes());
  AT_DISPATCH_FLOATING_TYPES(scores.scalar_type(), "times_triangle", [&] {
    simd::keep_near_zero(error.contiguous().const_data_ptr<scalar_t>(),
                         scores.contiguous().const_data_ptr<scalar_t>(), scores.numel(),
                         result.data_ptr<scalar_t>());
  });
  return result;
}

}  // namespace perceptron::detail
