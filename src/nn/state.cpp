#include "nn/state.h"

#include "core/modes.h"

namespace perceptron::detail {
namespace {

void read_archive(torch::serialize::InputArchive& archive, const std::string& prefix, State& all) {
  for (const std::string& key : archive.keys()) {
    at::IValue value;
    torch::serialize::InputArchive child;
    if (archive.try_read(key, value) && value.isTensor()) all[prefix + key] = value.toTensor();
    if (archive.try_read(key, child)) read_archive(child, prefix + key + ".", all);
  }
}

std::string_view own_name(std::string_view name) {
  return name.substr(name.rfind('.') + 1);
}

bool takes_any_shape(std::string_view name) {
  return own_name(name).starts_with("rule_state") || own_name(name).starts_with(kTrainingOnly);
}

bool fits(std::string_view name, const at::Tensor& tensor, at::IntArrayRef shape) {
  if (takes_any_shape(name)) return true;
  const bool grows = tensor.numel() == 0 || may_grow(name);
  const size_t free = grows && tensor.dim() > 0 ? 1 : 0;
  return tensor.dim() == std::ssize(shape) && tensor.sizes().slice(free) == shape.slice(free);
}

}  // namespace

bool may_grow(std::string_view name) {
  const auto is_named = [&](const char* start) { return own_name(name).starts_with(start); };
  return takes_any_shape(name) ||
         std::ranges::any_of(std::array{"support_", "bits", "input_thresholds"}, is_named);
}

State without_training_tensors(State state) {
  for (auto& [name, tensor] : state) {
    if (own_name(name).starts_with(kTrainingOnly)) tensor = tensor.new_empty({0});
  }
  return state;
}

State state_of(const torch::nn::Module& module) {
  State state;
  for (const auto& items : {module.named_parameters(), module.named_buffers()}) {
    for (const auto& item : items) {
      if (item->defined()) state[item.key()] = *item;
    }
  }
  return state;
}

torch::nn::Module& module_of(Classifier& model) {
  auto* const module = dynamic_cast<torch::nn::Module*>(&model);
  TORCH_CHECK_TYPE(module != nullptr, "A model must derive from torch::nn::Module as well as from ",
                   "Classifier, so that its tensors can be converted, restored and saved.");
  return *module;
}

void assign(const at::Tensor& tensor, const at::Tensor& values) {
  const TrainingMode mode(tensor);
  if (tensor.sizes() != values.sizes()) tensor.set_data(tensor.new_empty(values.sizes()));
  tensor.copy_(values);  // Unlike set_data, this tells autograd of the change.
}

void convert(torch::nn::Module& module, std::optional<torch::Device> device,
             std::optional<torch::Dtype> dtype, bool non_blocking) {
  for (const auto& [name, tensor] : state_of(module)) {
    const TrainingMode mode(tensor);
    const at::Tensor values = tensor.detach().to(
        device.value_or(tensor.device()),
        tensor.is_floating_point() && dtype ? *dtype : tensor.scalar_type(), non_blocking);
    if (values.is_meta()) {  // What set_data does, less its check that both are on real devices.
      tensor.unsafeGetTensorImpl()->shallow_copy_from(values.getIntrusivePtr());
    } else {
      tensor.set_data(values);
    }
  }
}

void all_or_nothing(torch::nn::Module& module, const std::function<void()>& change) {
  const State state = state_of(module);
  State before;
  for (const auto& [name, tensor] : state) before[name] = tensor.detach().clone();
  try {
    change();
  } catch (...) {
    for (const auto& [name, tensor] : state) assign(tensor, before[name]);
    throw;
  }
}

void check_shape(const std::string& name, const at::Tensor& own, const at::Tensor& given) {
  TORCH_CHECK_VALUE(fits(name, own, given.sizes()), "'", name, "' must have shape ", own.sizes(),
                    " in the module, but has ", given.sizes(), ".");
}

void load_state(const State& state, State saved) {
  migrate(saved, state);
  for (const auto& [name, tensor] : state) {
    TORCH_CHECK_VALUE(saved.contains(name), "the file has no tensor '", name, "'.");
    check_shape(name, tensor, saved[name]);
  }
  for (const auto& [name, tensor] : state) assign(tensor, saved[name]);
}

void load_archive(torch::nn::Module& module, torch::serialize::InputArchive& archive) {
  State saved;
  read_archive(archive, "", saved);
  load_state(state_of(module), std::move(saved));
}

}  // namespace perceptron::detail
