#pragma once

#include <ATen/Context.h>
#include <ATen/core/Tensor.h>
#include <c10/core/GradMode.h>
#include <c10/core/InferenceMode.h>

// Guards that make a result independent of the modes that the caller has switched on.
namespace perceptron::detail {

struct NoAutocast {
  c10::impl::ExcludeDispatchKeyGuard guard{c10::autocast_dispatch_keyset};
};

/// For results that rest on small differences, such as a margin or a distance: no autocast, and no
/// TF32 on a GPU.
struct FullPrecision {
  NoAutocast no_autocast;
  at::NoTF32Guard no_tf32;
};

/// Whether FullPrecision is on for this dense tensor on a GPU. LibTorch's guard reaches neither
/// cuBLASLt, which `at::linear` uses, nor cuDNN, so their callers must ask.
inline bool wants_full_precision(const at::Tensor& x) {
  return !x.is_cpu() && x.layout() == at::kStrided && at::NoTF32Guard::should_disable_tf32();
}

/// For code that changes a module's tensors, of which `own` is any one: no autograd, no autocast,
/// and inference mode just if the module was made in it.
struct TrainingMode {
  explicit TrainingMode(const at::Tensor& own) : inference(own.is_inference()) {}

  c10::InferenceMode inference;
  c10::NoGradGuard no_grad;
  NoAutocast no_autocast;
};

/// The modes that a new thread has, for a job that runs partly on other threads.
struct DefaultModes {
  c10::InferenceMode inference{false};
  NoAutocast no_autocast;
};

}  // namespace perceptron::detail
