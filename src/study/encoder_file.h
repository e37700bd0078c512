#pragma once

#include <nlohmann/json_fwd.hpp>

#include "nn/state.h"
#include "perceptron/encoder.h"

// An Encoder in a model file: its plan as JSON, and its long lists as tensors named encoder.*.
namespace perceptron::study {

nlohmann::json plan_json(const Encoder& encoder);
detail::State encoder_tensors(const Encoder& encoder);

/// Throws some std::exception if the parts do not fit together.
Encoder encoder_from(const nlohmann::json& plan, std::vector<std::string> classes,
                     const detail::State& tensors, int version);

}  // namespace perceptron::study
