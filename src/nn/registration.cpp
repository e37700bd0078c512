#include "nn/registration.h"

namespace perceptron::detail {

void register_weights(torch::nn::Module& module, LinearClassifier& model, int64_t in_features,
                      int64_t out_features, std::string_view who) {
  TORCH_CHECK_VALUE(in_features > 0 && out_features > 0, who,
                    ": in_features and out_features must be positive, but got ", in_features,
                    " and ", out_features, ".");
  model.weight = module.register_parameter("weight", at::zeros({out_features, in_features}), false);
  model.bias = module.register_parameter("bias", at::zeros({out_features}), false);
}

at::Tensor register_counters(torch::nn::Module& module) {
  return module.register_buffer("counters", at::zeros({2}, at::kLong));
}

}  // namespace perceptron::detail
