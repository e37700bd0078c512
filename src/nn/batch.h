#pragma once

#include <torch/nn/module.h>

#include <string_view>

#include "perceptron/classifier.h"
#include "solvers/input.h"

// What the modules share behind their public headers.
namespace perceptron::detail {

/// Checks `x` against weights of shape [..., features], and returns it as a [rows, features]
/// matrix of their dtype: dense, or CSR.
at::Tensor as_rows(const at::Tensor& x, const at::Tensor& weight, std::string_view who);

/// Checks that `error` has one finite entry for each row of `x` and each entry of `bias`, and
/// returns it as a [rows, outputs] matrix like the bias.
at::Tensor as_errors(const at::Tensor& error, const at::Tensor& x, const at::Tensor& bias,
                     std::string_view who);

/// [rows, outputs] values in the shape of the input `x` that they came from.
at::Tensor with_batch_shape(const at::Tensor& values, const at::Tensor& x);

/// Training rows and their labels, checked and cut off from any autograd graph.
struct Batch {
  Batch(const at::Tensor& x, const at::Tensor& y, const at::Tensor& weight, int64_t outputs,
        std::string_view who);

  int64_t size() const { return rows.size(0); }

  at::Tensor rows;   // [size, features]
  at::Tensor signs;  // int8 [size, outputs], on the CPU
};

/// rows·Wᵀ + b. A NaN or an infinity in the rows shows in the scores, and throws.
at::Tensor linear_scores(const at::Tensor& rows, const at::Tensor& weight, const at::Tensor& bias,
                         std::string_view who);

/// About `most` of the rows, evenly spread.
at::Tensor sample_rows(const at::Tensor& rows, int64_t most);

/// The mean ‖x‖², from a sample.
double mean_squared_length(const at::Tensor& rows, std::string_view who);

/// Applies `map` to `size` rows at a time, which bounds its memory, and joins the results.
at::Tensor in_blocks(const at::Tensor& rows, int64_t size,
                     const std::function<at::Tensor(const at::Tensor&)>& map);

/// Registers zero weights that autograd leaves alone.
void register_weights(torch::nn::Module& module, LinearClassifier& model, int64_t in_features,
                      int64_t out_features, std::string_view who);

at::Tensor register_counters(torch::nn::Module& module);

constexpr int64_t kSteps = 0;  // the entries of `counters`
constexpr int64_t kEpochs = 1;

}  // namespace perceptron::detail
