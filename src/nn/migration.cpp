// All that is known of the tensors of earlier format versions. Model files, `load_weights` and
// `torch::load` all come through here.

#include "nn/state.h"

namespace perceptron::detail {

void migrate(State& saved, const State& state) {
  // The kernel perceptron gained sparse support rows in version 2, and their sources in version 3.
  for (const auto& [name, tensor] : state) {
    for (const char* added :
         {"support_offsets", "support_columns", "support_values", "support_sources"}) {
      if (name.ends_with(added)) saved.try_emplace(name, tensor.new_empty({0}));
    }
  }
  // The sign network gained its rules' state, its scores' averages and its step count in version 3.
  for (const auto& [name, tensor] : state) {
    const size_t own = name.rfind('.') + 1;
    if (!state.contains(name.substr(0, own) + "layer0.weight")) continue;
    const std::string_view key = std::string_view(name).substr(own);
    if (key.starts_with("rule_state")) saved.try_emplace(name, tensor.new_empty({0}));
    if (key.starts_with("score_") || key == "steps")
      saved.try_emplace(name, tensor.new_zeros(tensor.sizes()));
  }
}

}  // namespace perceptron::detail
