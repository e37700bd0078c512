#include "perceptron/rules.h"

#include <ATen/ATen.h>
#include <ATen/CPUGeneratorImpl.h>

#include "perceptron/sign.h"

namespace perceptron {

at::Tensor output_errors::squared_hinge(const at::Tensor& scores, const at::Tensor& targets) {
  return at::rsub(targets * scores, 1).clamp_(0, 2).mul_(targets);
}

at::Tensor output_errors::hinge(const at::Tensor& scores, const at::Tensor& targets) {
  return (targets * scores).lt_(1).mul_(targets);
}

at::Tensor output_errors::cross_entropy(const at::Tensor& scores, const at::Tensor& targets) {
  return targets.clamp_min(0).sub_(scores.size(1) == 1 ? scores.sigmoid() : scores.softmax(1));
}

at::Tensor Feedback::randn(at::IntArrayRef shape) const {
  return at::randn(shape, at::detail::createCPUGenerator(seed)).to(scores.options());
}

at::Tensor Feedback::near_threshold(const at::Tensor& error) const {
  return at::hardtanh_backward(error, scores, -1, 1);  // error · (|scores| < 1), in one pass
}

at::Tensor rules::frozen(const Feedback& /*feedback*/) {
  return {};
}

at::Tensor rules::backward(const Feedback& feedback) {
  return feedback.near_threshold(feedback.send_back(feedback.next_weight));
}

at::Tensor rules::feedback_alignment(const Feedback& feedback) {
  if (feedback.state.numel() == 0)
    feedback.state.set_data(feedback.randn(feedback.next_weight.sizes()));
  return feedback.near_threshold(feedback.send_back(feedback.state));
}

at::Tensor rules::sign_symmetry(const Feedback& feedback) {
  return feedback.near_threshold(feedback.send_back(feedback.next_weight.sign()));
}

at::Tensor rules::direct(const Feedback& feedback) {
  return feedback.near_threshold(feedback.output_error.mm(feedback.random_matrix));
}

at::Tensor rules::local(const Feedback& feedback) {
  at::Tensor read_out = perceptron::sign(feedback.scores).mm(feedback.random_matrix.t());
  read_out +=
      (feedback.targets - read_out).mean(0);  // its bias, without which a rare class is lost
  return feedback.near_threshold(feedback.error_for(read_out).mm(feedback.random_matrix));
}

}  // namespace perceptron
