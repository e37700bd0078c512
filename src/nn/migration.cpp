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
}

}  // namespace perceptron::detail
