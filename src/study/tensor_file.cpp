#include "study/tensor_file.h"

#include <fmt/format.h>

#include <cstring>

#include "perceptron/write_file.h"

namespace perceptron {
namespace study {

namespace {

/// By their names in the format.
const std::map<std::string, at::ScalarType>& dtypes() {
  static const std::map<std::string, at::ScalarType> kByName{
      {"F32", at::kFloat}, {"F64", at::kDouble}, {"F16", at::kHalf},  {"BF16", at::kBFloat16},
      {"I64", at::kLong},  {"I32", at::kInt},    {"I16", at::kShort}, {"I8", at::kChar},
      {"U8", at::kByte},   {"BOOL", at::kBool}};
  return kByName;
}

}  // namespace

void write_tensors(detail::State tensors, std::map<std::string, std::string> metadata,
                   const std::filesystem::path& path) {
  formats::Safetensors contents{.tensors = {}, .metadata = std::move(metadata)};
  for (auto& [name, tensor] : tensors) {
    tensor = tensor.detach().cpu().contiguous();
    const auto dtype = std::ranges::find(dtypes(), tensor.scalar_type(),
                                         [](const auto& entry) { return entry.second; });
    TORCH_CHECK_TYPE(dtype != dtypes().end(), "save: '", name, "' is ", tensor.scalar_type(),
                     ", which a model file cannot hold.");
    contents.tensors[name] = {dtype->first,
                              tensor.sizes().vec(),
                              {static_cast<const char*>(tensor.const_data_ptr()), tensor.nbytes()}};
  }
  write_file(path, formats::encode_safetensors(std::move(contents)));
}

detail::State read_tensors(const formats::Safetensors& contents) {
  detail::State saved;
  for (const auto& [name, raw] : contents.tensors) {
    const at::Tensor& values = saved[name] = at::empty(raw.shape, dtypes().at(raw.dtype));
    if (!raw.bytes.empty()) std::memcpy(values.data_ptr(), raw.bytes.data(), raw.bytes.size());
  }
  return saved;
}

void load_into(torch::nn::Module& module, const detail::State& saved, const formats::File& file) {
  try {
    detail::load_state(detail::state_of(module), saved);
  } catch (const c10::ValueError& error) {
    file.fail(error.msg());
  }
}

}  // namespace study

void save_weights(const torch::nn::Module& module, const std::filesystem::path& path) {
  study::write_tensors(detail::state_of(module), {{"format", "pt"}}, path);
}

void load_weights(torch::nn::Module& module, const std::filesystem::path& path) {
  const formats::File file(path);
  study::load_into(module, study::read_tensors(formats::decode_safetensors(file)), file);
}

}  // namespace perceptron
