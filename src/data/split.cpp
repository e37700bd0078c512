#include "perceptron/split.h"

#include <ATen/ATen.h>

#include <bit>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cmath>
#include <random>

#include "support/random.h"

namespace perceptron {
namespace {

constexpr uint64_t kSplitStreams = uint64_t{1} << 62;  // apart from the epochs' streams

/// The rows that stay together: a group, or a single row.
struct Units {
  at::Tensor of_row;
  std::vector<int64_t> sizes;
  std::vector<std::vector<int64_t>>
      by_class;  // shuffled; a group is of the class that it has most of
};

Units shuffled_units(const at::Tensor& y, const at::Tensor& groups, Random random) {
  const auto are_indices = [&](const at::Tensor& t) {
    return t.dim() == 1 && t.numel() > 0 && t.numel() == y.numel() &&
           t.scalar_type() == at::kLong && t.min().item<int64_t>() >= 0;
  };
  TORCH_CHECK_VALUE(are_indices(y) && (!groups.defined() || are_indices(groups)),
                    "A stratified split needs vectors of int64 indices, one for each row.");
  Units units{.of_row = groups.defined() ? std::get<1>(at::_unique(groups, true, true))
                                         : at::arange(y.numel())};
  const at::Tensor counts = at::bincount(y);
  const int64_t* const rows_of = counts.const_data_ptr<int64_t>();
  const int64_t* const unit_of = units.of_row.const_data_ptr<int64_t>();
  const auto labels = y.accessor<int64_t, 1>();
  units.sizes.resize(units.of_row.max().item<int64_t>() + 1);
  std::vector<int64_t> classes(units.sizes.size());
  std::vector<double> most(units.sizes.size());  // as a fraction of that class
  boost::unordered_flat_map<std::pair<int64_t, int64_t>, double> held;
  for (int64_t i = 0; i < labels.size(0); ++i) {
    const int64_t unit = unit_of[i];
    const double fraction = (groups.defined() ? ++held[{unit, labels[i]}] : 1) /
                            static_cast<double>(rows_of[labels[i]]);
    if (fraction > most[unit]) std::tie(most[unit], classes[unit]) = std::pair(fraction, labels[i]);
    ++units.sizes[unit];
  }
  units.by_class.resize(counts.numel());
  for (int64_t u = 0; u < std::ssize(classes); ++u) units.by_class[classes[u]].push_back(u);
  for (std::vector<int64_t>& some : units.by_class) random.shuffle(std::span(some));
  return units;
}

Split split_where(const at::Tensor& is_test) {
  return {is_test.logical_not().nonzero().flatten(), is_test.nonzero().flatten()};
}

}  // namespace

Split stratified_split(const at::Tensor& y, double test_fraction, uint64_t seed, int64_t repeat,
                       const at::Tensor& groups) {
  TORCH_CHECK_VALUE(test_fraction > 0 && test_fraction < 1,
                    "stratified_split: test_fraction must lie between 0 and 1, but got ",
                    test_fraction, ".");
  Units units = shuffled_units(y, groups, Random(seed, kSplitStreams + repeat));
  if (groups.defined() &&
      std::ranges::max(units.by_class, {}, &std::vector<int64_t>::size).size() < 2)
    units = shuffled_units(at::zeros_like(y), groups,
                           Random(seed, kSplitStreams + repeat));  // too few to stratify
  const at::Tensor is_test = at::zeros({std::ssize(units.sizes)}, at::kBool);
  bool* const marks = is_test.data_ptr<bool>();
  for (const std::vector<int64_t>& some : units.by_class) {
    int64_t rows = 0;
    for (const int64_t unit : some) rows += units.sizes[unit];
    int64_t held = 0;
    for (const int64_t unit : some) {  // Each goes if that brings the count nearer to its aim.
      const int64_t size = units.sizes[unit];
      const bool nearer =
          static_cast<double>(2 * held + size) <= 2 * test_fraction * static_cast<double>(rows);
      // The first group goes in any case, or a large one would never be tested.
      marks[unit] = held + size < rows && (nearer || (held == 0 && groups.defined()));
      if (marks[unit]) held += size;
    }
  }
  return split_where(is_test.index_select(0, units.of_row));
}

std::vector<Split> stratified_folds(const at::Tensor& y, int64_t folds, uint64_t seed,
                                    const at::Tensor& groups) {
  const Units units = shuffled_units(y, groups, Random(seed, kSplitStreams - 1));
  TORCH_CHECK_VALUE(folds >= 2 && folds <= std::ssize(units.sizes),
                    "stratified_folds: ", units.sizes.size(), " rows or groups cannot make ", folds,
                    " folds.");
  const at::Tensor fold = at::empty({std::ssize(units.sizes)}, at::kLong);
  auto* const of_unit = fold.data_ptr<int64_t>();
  int64_t dealt = 0;
  for (const std::vector<int64_t>& some : units.by_class) {
    for (const int64_t unit : some) of_unit[unit] = dealt++ % folds;
  }
  std::vector<Split> splits(folds);
  for (int64_t k = 0; k < folds; ++k)
    splits[k] = split_where(fold.eq(k).index_select(0, units.of_row));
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
