#pragma once

#include <map>

#include "formats/safetensors.h"
#include "nn/state.h"
#include "perceptron/pipeline.h"

// Named tensors to and from safetensors.
namespace perceptron::study {

/// By their names in the format.
const std::map<std::string, at::ScalarType>& dtypes();

void write_tensors(detail::State tensors, std::map<std::string, std::string> metadata,
                   const std::filesystem::path& path);

/// Each of `tensors` keeps its dtype and device, and takes the file's values.
void read_tensors_into(const detail::State& tensors, const formats::Safetensors& contents,
                       const formats::File& file);

}  // namespace perceptron::study
