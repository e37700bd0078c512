#include "study/tensor_file.h"

#include <fmt/format.h>

#include <cstring>

#include "perceptron/layer.h"
#include "perceptron/write_file.h"

namespace perceptron {
namespace study {

const std::map<std::string, at::ScalarType>& dtypes() {
  static const std::map<std::string, at::ScalarType> kByName{
      {"F32", at::kFloat}, {"F64", at::kDouble}, {"I64", at::kLong}};
  return kByName;
}

Tensors tensors_of(const torch::nn::Module& module) {
  Tensors tensors;
  for (const auto& items : {module.named_parameters(), module.named_buffers()}) {
    for (const auto& item : items) tensors[item.key()] = *item;
  }
  return tensors;
}

void write_tensors(Tensors tensors, std::map<std::string, std::string> metadata,
                   const std::filesystem::path& path) {
  formats::Safetensors contents{.tensors = {}, .metadata = std::move(metadata)};
  for (auto& [name, tensor] : tensors) {
    tensor = tensor.detach().cpu().contiguous();
    const auto dtype = std::ranges::find(dtypes(), tensor.scalar_type(),
                                         [](const auto& entry) { return entry.second; });
    TORCH_CHECK_TYPE(dtype != dtypes().end(), "save: '", name, "' is ", tensor.scalar_type(),
                     ", and only Float, Double and Long are supported.");
    contents.tensors[name] = {dtype->first,
                              tensor.sizes().vec(),
                              {static_cast<const char*>(tensor.const_data_ptr()), tensor.nbytes()}};
  }
  write_file(path, formats::encode_safetensors(std::move(contents)));
}

void read_tensors_into(const Tensors& tensors, const formats::Safetensors& contents,
                       const formats::File& file) {
  Tensors loaded;
  for (const auto& [name, tensor] : tensors) {
    const auto found = contents.tensors.find(name);
    if (found == contents.tensors.end()) {
      if (!detail::empty_if_absent(name)) file.fail(fmt::format("it has no tensor '{}'.", name));
      loaded[name] = tensor.new_empty({0});
      continue;
    }
    const formats::RawTensor& raw = found->second;
    if (!detail::same_shape(name, raw.shape, tensor.sizes())) {
      file.fail(c10::str("'", name, "' has shape ", at::IntArrayRef(raw.shape),
                         ", but the model needs ", tensor.sizes(), "."));
    }
    const at::Tensor values = at::empty(raw.shape, dtypes().at(raw.dtype));
    if (!raw.bytes.empty()) std::memcpy(values.data_ptr(), raw.bytes.data(), raw.bytes.size());
    loaded[name] = values.to(tensor.options());
  }
  for (const auto& [name, tensor] : tensors) tensor.set_data(loaded[name]);
}

}  // namespace study

void save_weights(const torch::nn::Module& module, const std::filesystem::path& path) {
  study::write_tensors(study::tensors_of(module), {{"format", "pt"}}, path);
}

void load_weights(torch::nn::Module& module, const std::filesystem::path& path) {
  const formats::File file(path);
  study::read_tensors_into(study::tensors_of(module), formats::decode_safetensors(file), file);
}

}  // namespace perceptron
