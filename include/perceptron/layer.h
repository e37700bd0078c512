#pragma once

#include <torch/nn/cloneable.h>

#include <optional>

namespace perceptron {
namespace detail {

void convert(torch::nn::Module& module, std::optional<torch::Device> device,
             std::optional<torch::Dtype> dtype, bool non_blocking = false);
void load_archive(torch::nn::Module& module, torch::serialize::InputArchive& archive);

}  // namespace detail

/// A Cloneable module without some of LibTorch's traps. `to` leaves integer counters whole, and can
/// move to the meta device. `torch::load` converts the file's tensors to the module's dtype, and
/// refuses another shape.
template <class Derived>
class Layer : public torch::nn::Cloneable<Derived> {
 public:
  void to(torch::Device device, bool non_blocking = false) override {
    detail::convert(*this, device, {}, non_blocking);
  }

  void to(torch::Device device, torch::Dtype dtype, bool non_blocking = false) override {
    detail::convert(*this, device, dtype, non_blocking);
  }

  void to(torch::Dtype dtype, bool non_blocking = false) override {
    detail::convert(*this, {}, dtype, non_blocking);
  }

  void load(torch::serialize::InputArchive& archive) override {
    detail::load_archive(*this, archive);
  }
};

}  // namespace perceptron
