#include "perceptron/split.h"

#include <ATen/ATen.h>

#include <bit>
#include <cmath>
#include <random>

#include "support/random.h"

namespace perceptron {
namespace {

constexpr uint64_t kSplitStreams = uint64_t{1} << 62;  // apart from the epochs' streams

/// Each class's rows, shuffled.
std::vector<std::vector<int64_t>> rows_by_class(const at::Tensor& y, Random random) {
  TORCH_CHECK_VALUE(
      y.dim() == 1 && y.numel() > 0 && y.scalar_type() == at::kLong && y.min().item<int64_t>() >= 0,
      "A stratified split needs a vector of int64 class indices.");
  const auto labels = y.accessor<int64_t, 1>();
  std::vector<std::vector<int64_t>> classes(y.max().item<int64_t>() + 1);
  for (int64_t i = 0; i < labels.size(0); ++i) classes[labels[i]].push_back(i);
  for (std::vector<int64_t>& rows : classes) random.shuffle(std::span(rows));
  return classes;
}

Split split_where(const at::Tensor& is_test) {
  return {is_test.logical_not().nonzero().flatten(), is_test.nonzero().flatten()};
}

}  // namespace

Split stratified_split(const at::Tensor& y, double test_fraction, uint64_t seed, int64_t repeat) {
  TORCH_CHECK_VALUE(test_fraction > 0 && test_fraction < 1,
                    "stratified_split: test_fraction must lie between 0 and 1, but got ",
                    test_fraction, ".");
  const at::Tensor is_test = at::zeros({y.numel()}, at::kBool);
  bool* const marks = is_test.data_ptr<bool>();
  for (const auto& rows : rows_by_class(y, Random(seed, kSplitStreams + repeat))) {
    const int64_t size = std::ssize(rows);
    const int64_t held =
        std::min<int64_t>(std::llround(test_fraction * static_cast<double>(size)), size - 1);
    for (int64_t j = 0; j < held; ++j) marks[rows[j]] = true;
  }
  return split_where(is_test);
}

std::vector<Split> stratified_folds(const at::Tensor& y, int64_t folds, uint64_t seed) {
  TORCH_CHECK_VALUE(folds >= 2 && folds <= y.numel(), "stratified_folds: ", y.numel(),
                    " rows cannot make ", folds, " folds.");
  const at::Tensor fold = at::empty({y.numel()}, at::kLong);
  auto* const of_row = fold.data_ptr<int64_t>();
  int64_t dealt = 0;
  for (const auto& rows : rows_by_class(y, Random(seed, kSplitStreams - 1))) {
    for (const int64_t row : rows) of_row[row] = dealt++ % folds;
  }
  std::vector<Split> splits(folds);
  for (int64_t k = 0; k < folds; ++k) splits[k] = split_where(fold == k);
  return splits;
}

// Fisher and Yates's shuffle from the end, drawing from MT19937 by masked rejection.
at::Tensor numpy_permutation(int64_t rows, uint32_t seed) {
  std::mt19937 random(seed);
  at::Tensor order = at::arange(rows);
  auto* const index = order.data_ptr<int64_t>();
  for (int64_t i = rows - 1; i > 0; --i) {
    const uint64_t mask = std::bit_ceil(static_cast<uint64_t>(i) + 1) - 1;
    int64_t j = 0;
    do {
      j = static_cast<int64_t>(random() & mask);
    } while (j > i);
    std::swap(index[i], index[j]);
  }
  return order;
}

}  // namespace perceptron
