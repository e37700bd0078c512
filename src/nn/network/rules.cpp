#include "perceptron/rules.h"

#include <ATen/ATen.h>
#include <ATen/CPUGeneratorImpl.h>

#include "core/products.h"
#include "nn/layers/stack.h"
#include "nn/layers/surrogate.h"

namespace perceptron {
namespace {

/// A hinge's error stops growing here, so that one outlier cannot outweigh its batch.
constexpr double kLargestShortfall = 2;

/// The size of a random start for these weights, which keeps an error's size from layer to layer.
double start_size(const at::Tensor& weight) {
  return 1 / std::sqrt(static_cast<double>(weight[0].numel()));
}

}  // namespace

at::Tensor output_errors::multiclass_hinge(const at::Tensor& scores, const at::Tensor& targets) {
  if (scores.size(1) == 1) return squared_hinge(scores, targets);
  const at::Tensor is_true = targets.clamp_min(0);
  const at::Tensor true_score = (scores * is_true).sum(1, /*keepdim=*/true);
  // The true class's own shortfall is 1, which the last line takes away again.
  const at::Tensor shortfalls = (scores - true_score).add_(1).clamp_(0, kLargestShortfall);
  return (is_true * shortfalls.sum(1, /*keepdim=*/true)).sub_(shortfalls);
}

at::Tensor output_errors::squared_hinge(const at::Tensor& scores, const at::Tensor& targets) {
  return at::rsub(targets * scores, 1).clamp_(0, kLargestShortfall).mul_(targets);
}

at::Tensor output_errors::hinge(const at::Tensor& scores, const at::Tensor& targets) {
  return (targets * scores).lt_(1).mul_(targets);
}

at::Tensor output_errors::cross_entropy(const at::Tensor& scores, const at::Tensor& targets) {
  return targets.clamp_min(0).sub_(scores.size(1) == 1 ? scores.sigmoid() : scores.softmax(1));
}

at::Tensor Feedback::outputs() const {
  return detail::activate(activation, scores);
}

at::Tensor Feedback::randn(at::IntArrayRef shape) const {
  return at::randn(shape, at::detail::createCPUGenerator(seed)).to(scores.options());
}

at::Tensor Feedback::near_threshold(const at::Tensor& error) const {
  if (activation == Activation::kSign) return detail::times_triangle(error, scores);
  return activation == Activation::kTanh ? at::tanh_backward(error, scores.tanh())
                                         : at::threshold_backward(error, scores, 0);
}

at::Tensor rules::frozen(const Feedback& /*feedback*/) {
  return {};
}

at::Tensor rules::backward(const Feedback& feedback) {
  return feedback.near_threshold(feedback.send_back(feedback.next_weight));
}

at::Tensor rules::feedback_alignment(const Feedback& feedback) {
  const at::Tensor& above = feedback.next_weight;
  if (feedback.state.numel() == 0) feedback.state.set_data(feedback.randn(above.sizes()));
  return feedback.near_threshold(feedback.send_back(feedback.state) * start_size(above));
}

at::Tensor rules::sign_symmetry(const Feedback& feedback) {
  const at::Tensor& above = feedback.next_weight;
  return feedback.near_threshold(feedback.send_back(above.sign()) * start_size(above));
}

at::Tensor rules::direct(const Feedback& feedback) {
  return feedback.near_threshold(detail::product(feedback.output_error, feedback.random_matrix));
}

at::Tensor rules::local(const Feedback& feedback) {
  const at::Tensor read_out = detail::product(feedback.outputs(), feedback.random_matrix.t());
  return feedback.near_threshold(
      detail::product(feedback.error_for(read_out), feedback.random_matrix));
}

}  // namespace perceptron
