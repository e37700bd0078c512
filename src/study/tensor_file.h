#pragma once

#include <map>

#include "formats/safetensors.h"
#include "nn/state.h"
#include "perceptron/pipeline.h"

// Named tensors to and from safetensors.
namespace perceptron::study {

void write_tensors(detail::State tensors, std::map<std::string, std::string> metadata,
                   const std::filesystem::path& path);

detail::State read_tensors(const formats::Safetensors& contents);

/// Each of the module's tensors keeps its dtype and device, and takes the file's values.
void load_into(torch::nn::Module& module, const detail::State& saved, const formats::File& file);

}  // namespace perceptron::study
