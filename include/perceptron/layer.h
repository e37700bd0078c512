#pragma once

#include <torch/nn/cloneable.h>

#include <functional>

namespace perceptron {
namespace detail {

void keeping_integers(torch::nn::Module& module, const std::function<void()>& cast);

/// Runs `change`. If that throws, the module's tensors get their old values back.
void all_or_nothing(torch::nn::Module& module, const std::function<void()>& change);

void keeping_shapes(torch::nn::Module& module, const std::function<void()>& load);

/// Whether a saved tensor fits a module's. One named support_* may have any number of rows.
bool same_shape(std::string_view name, at::IntArrayRef a, at::IntArrayRef b);

/// Whether a file may lack this tensor. Those of format version 1 have no sparse support rows.
bool empty_if_absent(std::string_view name);

}  // namespace detail

/// A Cloneable module that mends two habits of LibTorch's: `to(dtype)` leaves integer counters
/// alone, and `torch::load` refuses a file that was saved from a module of another shape.
template <class Derived>
class Layer : public torch::nn::Cloneable<Derived> {
 public:
  using Module = torch::nn::Module;
  using Module::to;

  void to(torch::Device device, torch::Dtype dtype, bool non_blocking = false) override {
    detail::keeping_integers(*this, [&] { Module::to(device, dtype, non_blocking); });
  }

  void to(torch::Dtype dtype, bool non_blocking = false) override {
    detail::keeping_integers(*this, [&] { Module::to(dtype, non_blocking); });
  }

  void load(torch::serialize::InputArchive& archive) override {
    detail::keeping_shapes(*this, [&] { Module::load(archive); });
  }
};

}  // namespace perceptron
