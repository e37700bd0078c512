#include "nn/row_order.h"

#include <ATen/ATen.h>

#include "support/random.h"

namespace perceptron::detail {

// Fisher and Yates's shuffle from the inside out, which needs no pass to fill in 0, 1, 2, ...
void shuffle_rows(std::vector<int32_t>& order, uint64_t seed, int64_t epoch) {
  Random random(seed, static_cast<uint64_t>(epoch));
  for (size_t i = 0; i < order.size(); ++i) {
    const size_t j = random.below(i + 1);
    order[i] = order[j];
    order[j] = static_cast<int32_t>(i);
  }
}

at::Tensor row_order(int64_t rows, const FitOptions& options, int64_t epoch) {
  if (!options.shuffle()) return at::arange(rows);
  std::vector<int32_t> order(rows);
  shuffle_rows(order, options.seed(), epoch);
  return at::from_blob(order.data(), {rows}, at::kInt).to(at::kLong);
}

}  // namespace perceptron::detail
