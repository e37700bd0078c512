#include "perceptron/metrics.h"

#include <ATen/ATen.h>

namespace perceptron {
namespace {

std::optional<double> ratio(int64_t part, int64_t whole) {
  if (whole == 0) return {};
  return static_cast<double>(part) / static_cast<double>(whole);
}

void check_paired(const at::Tensor& predicted, const at::Tensor& actual) {
  TORCH_CHECK_VALUE(predicted.sizes() == actual.sizes() && actual.numel() > 0,
                    "Predicted and actual classes must have one shape and not be empty, but got ",
                    predicted.sizes(), " and ", actual.sizes(), ".");
}

}  // namespace

double accuracy(const at::Tensor& predicted, const at::Tensor& actual) {
  check_paired(predicted, actual);
  return predicted.eq(actual).count_nonzero().item<double>() / static_cast<double>(actual.numel());
}

Evaluation evaluate(const at::Tensor& predicted, const at::Tensor& actual,
                    const std::vector<std::string>& classes) {
  Evaluation result{.rows = actual.numel(), .accuracy = accuracy(predicted, actual)};
  const int64_t count = std::ssize(classes);
  const at::Tensor table =
      at::bincount((actual * count + predicted).flatten().cpu(), {}, count * count)
          .view({count, count});
  int64_t present = 0;
  for (int64_t k = 0; k < count; ++k) {
    const int64_t* const row = table.const_data_ptr<int64_t>() + k * count;
    const auto rows = table[k].sum().item<int64_t>();
    const auto called = table.select(1, k).sum().item<int64_t>();
    result.confusion.emplace_back(row, row + count);
    result.classes.push_back({classes[k], rows, ratio(row[k], called), ratio(row[k], rows),
                              ratio(2 * row[k], rows + called)});
    result.balanced_accuracy += result.classes.back().recall.value_or(0);
    if (rows > 0) ++present;
  }
  result.balanced_accuracy /= static_cast<double>(present);
  return result;
}

at::Tensor balanced_weights(const at::Tensor& y) {
  const at::Tensor counts = at::bincount(y).to(at::kDouble);
  return (y.numel() / (counts * counts.count_nonzero())).index_select(0, y);
}

}  // namespace perceptron
