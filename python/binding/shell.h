#pragma once

#include "binding.h"
#include "core/modes.h"
#include "nn/state.h"

namespace perceptron::binding {

/// A C++ module that works in the memory of a Python module's tensors. Python owns those, so `to`,
/// `load_state_dict`, pickling and the rest are its own.
class Shell {
 public:
  explicit Shell(std::shared_ptr<torch::nn::Module> own) : module(std::move(own)) {
    for (const auto& items : {module->named_parameters(), module->named_buffers()}) {
      for (const auto& item : items) {
        names.push_back(item.key());
        tensors.push_back(item.value());
      }
    }
    versions_.resize(tensors.size());
  }

  template <class Part>
  Part& as() const {
    auto* const part = dynamic_cast<Part*>(module.get());
    TORCH_CHECK_TYPE(part != nullptr, module->name(), " has no such method.");
    return *part;
  }

  /// Points the module at `given`, which are in the order of `names`.
  void lend(const std::vector<at::Tensor>& given) {
    for (size_t i = 0; i < tensors.size(); ++i) {
      if (!shares(tensors[i], given.at(i))) point_at(i, given);
      versions_[i] = tensors[i]._version();
    }
  }

  /// Makes `given` show what the module has changed since, to autograd too. Returns by name those
  /// that have another shape now, and so need replacing.
  std::map<std::string, at::Tensor> take_back(const std::vector<at::Tensor>& given) {
    std::map<std::string, at::Tensor> replaced;
    for (size_t i = 0; i < tensors.size(); ++i) {
      const at::Tensor& own = tensors[i];
      const bool changed = std::exchange(versions_[i], own._version()) != own._version();
      if (shares(own, given.at(i))) {
        if (changed && !given[i].is_inference()) given[i].unsafeGetTensorImpl()->bump_version();
      } else if (own.sizes() == given[i].sizes()) {
        detail::assign(given[i], own);
      } else {
        replaced[names[i]] = alias_of(own.contiguous());
      }
    }
    return replaced;
  }

  /// A new tensor in the same memory. Unlike `detach`, it is never an inference tensor.
  static at::Tensor alias_of(const at::Tensor& tensor) {
    const c10::InferenceMode off(false);
    return at::empty({0}, tensor.options())
        .set_(tensor.storage(), tensor.storage_offset(), tensor.sizes(), tensor.strides());
  }

  std::shared_ptr<torch::nn::Module> module;
  std::vector<std::string> names;
  std::vector<at::Tensor> tensors;

 private:
  static bool shares(const at::Tensor& a, const at::Tensor& b) {
    return b.has_storage() && a.is_alias_of(b) && a.sizes() == b.sizes() &&
           a.strides() == b.strides() && a.storage_offset() == b.storage_offset() &&
           a.dtype() == b.dtype();
  }

  void point_at(size_t i, const std::vector<at::Tensor>& given) {
    const at::Tensor& own = tensors[i];
    detail::check_shape(names[i], own, given[i]);
    const auto dtype =
        own.is_floating_point()
            ? std::ranges::find_if(given, &at::Tensor::is_floating_point)->scalar_type()
            : own.scalar_type();
    TORCH_CHECK_TYPE(
        given[i].scalar_type() == dtype && given[i].layout() == at::kStrided && !given[i].is_meta(),
        "'", names[i], "' must be a dense ", dtype,
        " tensor with data, as the module's others are.");
    const c10::InferenceMode off(false);
    own.set_data(alias_of(given[i]));
  }

  std::vector<int64_t> versions_;
};

}  // namespace perceptron::binding
