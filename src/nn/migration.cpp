// All that is known of the tensors of earlier format versions. Model files, `load_weights` and
// `torch::load` all come through here.

#include "nn/state.h"

namespace perceptron::detail {
namespace {

/// In version 3, a dense layer took a convolution's scores with the channel varying fastest.
void reorder_after_convolution(State& saved, const std::string& network) {
  for (int l = 1;; ++l) {
    const auto below = saved.find(c10::str(network, "layer", l - 1, ".weight"));
    const auto own = saved.find(c10::str(network, "layer", l, ".weight"));
    if (below == saved.end() || own == saved.end()) return;
    if (below->second.dim() != 4 || own->second.dim() != 2) continue;
    // The convolution's feedback matrices have a column for each of those scores too.
    for (const std::string& name : {own->first, c10::str(network, "random_matrix", l - 1),
                                    c10::str(network, "rule_state", l - 1)}) {
      if (!saved.contains(name) || saved[name].dim() != 2 ||
          saved[name].size(1) != own->second.size(1))
        continue;
      saved[name] =
          saved[name].unflatten(1, {-1, below->second.size(0)}).transpose(1, 2).flatten(1);
    }
  }
}

/// Version 4 has another trainer. A network keeps its weights, its counts and its rule's tensors,
/// and the new trainer starts afresh from those.
void migrate_network(State& saved, const State& state, const std::string& network) {
  if (!saved.contains(network + "counters")) return;  // It is not a whole network.
  if (saved.contains(network + "steps")) reorder_after_convolution(saved, network);
  std::erase_if(saved, [&](const auto& entry) {
    const auto is_named = [&](const char* start) {
      return entry.first.starts_with(network + start);
    };
    return std::ranges::any_of(std::array{"score_", "first_moment", "second_moment"}, is_named);
  });
  // The old steps did not depend on the input's scale, so neither did the size of the weights.
  saved[network + "input_variance"] = state.at(network + "input_variance").new_ones({1});
  for (const auto& [name, tensor] : state) {
    if (!name.starts_with(network) || name.find('.', network.size()) != std::string::npos) continue;
    const bool random = name == network + "seed" || name.starts_with(network + "random_matrix");
    saved.try_emplace(name, random           ? tensor.clone()
                            : may_grow(name) ? tensor.new_empty({0})
                                             : tensor.new_zeros(tensor.sizes()));
  }
}

}  // namespace

void migrate(State& saved, const State& state) {
  for (const auto& [name, tensor] : state) {
    const size_t own = name.rfind('.') + 1;
    const std::string module = name.substr(0, own);
    const std::string_view key = std::string_view(name).substr(own);
    if (key == "input_mean" && !saved.contains(name)) migrate_network(saved, state, module);
    // The kernel perceptron gained sparse support rows in version 2, and their sources in version
    // 3. A binary network gained its real-valued weights in version 4.
    const bool of_kernel = key == "support_offsets" || key == "support_columns" ||
                           key == "support_values" || key == "support_sources";
    if ((of_kernel && saved.contains(module + "support_weights")) ||
        (key.starts_with(kTrainingOnly) && saved.contains(module + "bits0"))) {
      saved.try_emplace(name, tensor.new_empty({0}));
    }
  }
}

}  // namespace perceptron::detail
