#include "simulated_device.h"

#include <ATen/ATen.h>
#include <ATen/EmptyTensor.h>
#include <ATen/NativeFunctions.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/detail/PrivateUse1HooksInterface.h>
#include <ATen/native/CPUFallback.h>
#include <c10/core/CPUAllocator.h>
#include <c10/core/impl/FakeGuardImpl.h>
#include <c10/util/ScopeExit.h>
#include <torch/library.h>

namespace simulated {
namespace {

const c10::Device kDevice(c10::kPrivateUse1, 0);
thread_local bool inside = false;  // of an operator, whose copies to the CPU are the simulation's

struct Memory : c10::Allocator {
  c10::DataPtr allocate(size_t bytes) override {
    c10::DataPtr data = c10::GetCPUAllocator()->allocate(bytes);
    data.unsafe_set_device(kDevice);
    return data;
  }
  void copy_data(void* to, const void* from, size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }
} memory;

struct Hooks : at::PrivateUse1HooksInterface {
  bool hasPrimaryContext(c10::DeviceIndex /*index*/) const override { return true; }
};

at::Tensor on_host(const at::Tensor& x) {
  if (x.is_cpu()) return x;
  return at::from_blob(x.data_ptr(), x.sizes(), x.strides(), x.scalar_type());
}

void note_read(int64_t values) {
  if (inside) return;
  ++counts.reads;
  counts.most_values_read = std::max(counts.most_values_read, values);
}

at::Tensor copy(const at::Tensor& from, const at::Tensor& to, bool /*non_blocking*/) {
  if (to.is_cpu()) note_read(from.numel());
  on_host(to).copy_(on_host(from));
  return to;
}

at::Tensor empty_strided(at::IntArrayRef sizes, at::IntArrayRef strides,
                         std::optional<at::ScalarType> dtype, std::optional<at::Layout> /*layout*/,
                         std::optional<at::Device> /*device*/, std::optional<bool> /*pinned*/) {
  return at::detail::empty_strided_generic(sizes, strides, &memory,
                                           c10::DispatchKeySet(c10::DispatchKey::PrivateUse1),
                                           c10::dtype_or_default(dtype));
}

at::Tensor empty(at::IntArrayRef sizes, std::optional<at::ScalarType> dtype,
                 std::optional<at::Layout> /*layout*/, std::optional<at::Device> /*device*/,
                 std::optional<bool> /*pinned*/, std::optional<at::MemoryFormat> format) {
  return at::detail::empty_generic(sizes, &memory,
                                   c10::DispatchKeySet(c10::DispatchKey::PrivateUse1),
                                   c10::dtype_or_default(dtype), format);
}

at::Tensor resize_and_copy(const at::Tensor& from, const at::Tensor& to) {
  if (to.sizes() != from.sizes())
    to.unsafeGetTensorImpl()->shallow_copy_from(to.new_empty(from.sizes()).getIntrusivePtr());
  return simulated::copy(from, to, false);
}

at::Scalar item(const at::Tensor& x) {
  note_read(1);
  return on_host(x).item();
}

/// As on CUDA, where NoTF32Guard reaches neither a product with a bias nor a convolution.
bool may_use_tf32(const std::string& name, const torch::jit::Stack& arguments) {
  if (name == "aten::_convolution") return arguments.back().toBool();
  if (name == "aten::convolution") return true;
  if (name == "aten::addmm" && arguments[0].toTensor().dim() == 1) return true;
  return name.ends_with("mm") && !at::NoTF32Guard::should_disable_tf32();
}

void check_operands(const c10::OperatorHandle& op, const torch::jit::Stack& arguments) {
  const std::string& name = op.schema().name();
  for (const c10::IValue& argument : arguments) {
    if (!argument.isTensor() || !argument.toTensor().defined()) continue;
    const at::Tensor& x = argument.toTensor();
    TORCH_CHECK(!x.is_cpu() || x.dim() == 0, name, " was given tensors on two devices.");
    if (x.scalar_type() == at::kFloat && may_use_tf32(name, arguments)) ++counts.tf32_products;
  }
}

void any_operator(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  const torch::jit::Stack arguments =
      torch::jit::last(*stack, op.schema().arguments().size()).vec();
  check_operands(op, arguments);
  if (op.hasTag(at::Tag::dynamic_output_shape) || op.hasTag(at::Tag::data_dependent_output))
    note_read(1);
  const bool outer = std::exchange(inside, true);
  const auto restore = c10::make_scope_exit([=] { inside = outer; });
  at::native::cpu_fallback(op, stack);
}

// What LibTorch asks of every backend.
TORCH_LIBRARY_IMPL(aten, PrivateUse1, m) {
  m.impl("empty.memory_format", empty);
  m.impl("empty_strided", empty_strided);
  m.impl("_copy_from", copy);
  m.impl("_copy_from_and_resize", resize_and_copy);
  m.impl("_local_scalar_dense", item);
  m.impl("_has_compatible_shallow_copy_type",
         [](const at::Tensor&, const at::Tensor&) { return true; });
  m.impl("as_strided", at::native::as_strided_tensorimpl);
  m.impl("unfold", at::native::unfold);
  m.impl("view", at::native::view);
  m.impl("_reshape_alias", at::native::_reshape_alias);
  for (const char* name : {"convolution", "_convolution", "convolution_backward"})
    m.impl(name, torch::CppFunction::makeFromBoxedFunction<&any_operator>());
}

TORCH_LIBRARY_IMPL(_, PrivateUse1, m) {
  m.fallback(torch::CppFunction::makeFromBoxedFunction<&any_operator>());
}

C10_REGISTER_GUARD_IMPL(PrivateUse1, c10::impl::FakeGuardImpl<c10::kPrivateUse1>)

}  // namespace

c10::Device device() {
  static const bool kRegistered = [] {
    c10::register_privateuse1_backend("simulated");
    at::RegisterPrivateUse1HooksInterface(new Hooks);
    return true;
  }();
  return kRegistered ? kDevice : at::kCPU;
}

}  // namespace simulated
