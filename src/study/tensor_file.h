#pragma once

#include <map>

#include "formats/safetensors.h"
#include "perceptron/pipeline.h"

// Named tensors to and from safetensors.
namespace perceptron::study {

using Tensors = std::map<std::string, at::Tensor>;

/// By their names in the format.
const std::map<std::string, at::ScalarType>& dtypes();

Tensors tensors_of(const torch::nn::Module& module);

void write_tensors(Tensors tensors, std::map<std::string, std::string> metadata,
                   const std::filesystem::path& path);

/// Each of `tensors` keeps its dtype and device, and takes the file's values.
void read_tensors_into(const Tensors& tensors, const formats::Safetensors& contents,
                       const formats::File& file);

}  // namespace perceptron::study
