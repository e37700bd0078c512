#include "perceptron/layer.h"

namespace perceptron::detail {
namespace {

/// A module's tensor, and the data it held when this was made.
struct Remembered {
  std::string name;
  at::Tensor tensor;
  at::Tensor data;
};

std::vector<Remembered> remember(const torch::nn::Module& module) {
  std::vector<Remembered> all;
  for (const auto& tensors : {module.named_parameters(), module.named_buffers()}) {
    for (const auto& item : tensors) all.push_back({item.key(), *item, item->detach()});
  }
  return all;
}

}  // namespace

void keeping_integers(torch::nn::Module& module, const std::function<void()>& cast) {
  const std::vector<Remembered> before = remember(module);
  cast();
  for (const auto& [name, tensor, data] : before) {
    if (!data.is_floating_point()) tensor.set_data(data.to(tensor.device()));
  }
}

void all_or_nothing(torch::nn::Module& module, const std::function<void()>& change) {
  std::vector<Remembered> before = remember(module);
  for (Remembered& one : before) one.data = one.data.clone();
  try {
    change();
  } catch (...) {
    for (const auto& [name, tensor, data] : before) tensor.set_data(data);
    throw;
  }
}

void keeping_shapes(torch::nn::Module& module, const std::function<void()>& load) {
  const std::vector<Remembered> before = remember(module);
  all_or_nothing(module, [&] {
    load();
    for (const auto& [name, tensor, data] : before) {
      TORCH_CHECK_VALUE(same_shape(name, tensor.sizes(), data.sizes()), "load: '", name,
                        "' has shape ", data.sizes(), " in the module, but ", tensor.sizes(),
                        " in the file.");
    }
  });
}

bool same_shape(std::string_view name, at::IntArrayRef a, at::IntArrayRef b) {
  const size_t free = name.substr(name.rfind('.') + 1).starts_with("support_") ? 1 : 0;
  return a.size() == b.size() && a.slice(free) == b.slice(free);
}

bool empty_if_absent(std::string_view name) {
  return name.ends_with("support_offsets") || name.ends_with("support_columns") ||
         name.ends_with("support_values");
}

}  // namespace perceptron::detail
